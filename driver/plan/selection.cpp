#include "driver/plan/selection.hpp"

#include <algorithm>
#include <set>

#include "core/text/text.hpp"
#include "driver/plan/declarations.hpp"
#include "store/run/run_options.hpp"

namespace kernelproof {
namespace {

std::vector<std::string> all_cases(const std::vector<Workload>& workloads,
                                   const std::string& suite) {
  std::vector<std::string> names;
  for (const Workload& workload : workloads)
    std::ranges::move(suite_cases(workload.problem, suite), std::back_inserter(names));
  return names;
}

// A sweep's name alone stands for all of its cases. Empty if `wanted` names one case.
std::string pattern_in(const std::vector<Workload>& workloads, const std::string& wanted) {
  for (const Workload& workload : workloads) {
    if (workload.problem.name == wanted && !workload.problem.axes.empty()) return wanted + "-*";
  }
  return wanted.find('*') != std::string::npos ? wanted : "";
}

std::vector<std::string> matching_cases(const std::vector<Workload>& workloads,
                                        const std::string& pattern, const std::string& suite) {
  std::vector<std::string> known;
  for (const std::string& each : suite.empty() ? suite_names(workloads) : std::vector{suite}) {
    std::vector<std::string> matches;
    for (const std::string& name : all_cases(workloads, each)) {
      if (match_pattern(pattern, name)) matches.push_back(name);
      if (std::ranges::count(known, name) == 0) known.push_back(name);
    }
    if (!matches.empty()) return matches;
  }
  throw InputError(
      fmt::format("--case {}: it matches none of {}", printable(pattern), short_list_text(known)));
}

// A Google Benchmark function's name may hold a star of its own.
std::set<std::string> matching_variants(const std::vector<const Variant*>& variants,
                                        const char* flag, const std::string& wanted,
                                        bool takes_patterns) {
  std::set<std::string> exact;
  std::set<std::string> matches;
  std::vector<std::string> known;
  for (const Variant* variant : variants) {
    for (const std::string& name : {family_of(*variant), variant->name}) {
      if (name == wanted) exact.insert(variant->name);
      if (takes_patterns && match_pattern(wanted, name)) matches.insert(variant->name);
    }
  }
  if (!exact.empty() || !matches.empty()) return exact.empty() ? matches : exact;
  for (const Variant* variant : variants) {
    if (std::ranges::count(known, variant->name) == 0) known.push_back(variant->name);
  }
  throw InputError(fmt::format("{} {}: these cases have only the variants {}", flag, wanted,
                               short_list_text(known)));
}

}  // namespace

std::vector<std::string> requested_names(const std::vector<Workload>& workloads,
                                         const RunOptions& options) {
  const std::vector<std::string> suites = suite_names(workloads);
  if (!options.suite.empty() && std::ranges::count(suites, options.suite) == 0) {
    throw InputError(
        fmt::format("--suite {}: the suites are {}", printable(options.suite), list_text(suites)));
  }
  std::vector<std::string> named;
  std::vector<std::string> names;
  for (const std::string& wanted : options.cases) {
    const std::string pattern = pattern_in(workloads, wanted);
    if (pattern.empty()) {
      named.push_back(wanted);
    } else {
      std::ranges::move(matching_cases(workloads, pattern, options.suite),
                        std::back_inserter(names));
    }
  }
  if (names.empty() && (!options.suite.empty() || named.empty()))
    names = all_cases(workloads, options.suite);
  std::set<std::string> seen(named.begin(), named.end());
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  names.insert(names.end(), named.begin(), named.end());
  return names;
}

Settings choose_variants(std::vector<PlannedCase>& cases, const RunOptions& options) {
  std::vector<const Variant*> variants;
  std::set<const Workload*> seen;
  for (const PlannedCase& planned : cases) {
    if (!seen.insert(planned.workload).second) continue;
    for (const Variant& variant : planned.workload->variants) variants.push_back(&variant);
  }
  Settings settings = settings_of(options);
  std::set<std::string> chosen;
  for (const std::string& wanted : settings.variants)
    chosen.merge(matching_variants(variants, "--variant", wanted, true));
  settings.variants = {chosen.begin(), chosen.end()};
  if (!settings.versus.empty()) {
    const auto bases = matching_variants(variants, "--versus", settings.versus, false);
    if (!chosen.empty() && std::ranges::find_first_of(bases, chosen) == bases.end()) {
      throw InputError(
          fmt::format("--versus {0}: it must run too; add --variant {0}", settings.versus));
    }
  }
  std::erase_if(cases, [&](const PlannedCase& planned) {
    const bool idle = wanted_backends({planned}, settings).empty();
    if (idle && std::ranges::count(options.cases, planned.spec.name) > 0) {
      throw InputError(fmt::format("--case {}: it has none of the variants {}", planned.spec.name,
                                   list_text(settings.variants)));
    }
    return idle;
  });
  return settings;
}

// Google Benchmark functions run beside any device, so they choose one only if they are alone.
std::vector<std::string> wanted_backends(const std::vector<PlannedCase>& cases,
                                         const Settings& settings) {
  std::set<std::string> backends;
  for (const PlannedCase& planned : cases) {
    if (cases.size() > 1 && holds_functions(*planned.workload)) continue;
    for (const Variant& variant : planned.workload->variants) {
      if (is_selected(variant, settings)) backends.insert(variant.backend);
    }
  }
  return {backends.begin(), backends.end()};
}

}  // namespace kernelproof
