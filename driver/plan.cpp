#include "driver/plan.hpp"

#include <algorithm>
#include <set>

#include "core/context.hpp"
#include "core/system/host_limits.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/user_code.hpp"

namespace kernelproof {
namespace {

std::string case_name(const Problem& problem, const std::string& size) {
  return size.empty() ? problem.name : problem.name + "-" + size;
}

void check_workload(const Workload& workload) {
  const Problem& problem = workload.problem;
  if (!is_plain_name(problem.name)) throw InputError(fmt::format("bad name: {}", plain_name_rule));
  if (!problem.parse || !problem.make_fixture) throw InputError("it needs parse and make_fixture");
  if (problem.gates.empty()) throw InputError("it has no gate, so nothing would be checked");
  if (workload.variants.empty()) throw InputError("it has no variant");
  std::set<std::string> gates = {"guard_bytes", "inputs_unchanged", "twins_agree", "variants_agree",
                                 "trace",       "traced_outputs"};
  for (const Gate& gate : problem.gates) {
    if (!is_plain_name(gate.name) || !gates.insert(gate.name).second) {
      throw InputError(
          fmt::format("the gate name \"{}\" is taken, or is not a plain name", gate.name));
    }
  }
  std::set<std::pair<std::string, std::string>> variants;
  for (const Variant& variant : workload.variants) {
    if (!is_plain_name(variant.name)) {
      throw InputError(
          fmt::format("\"{}\" cannot name a variant: {}", variant.name, plain_name_rule));
    }
    if (!variant.prepare) throw InputError(fmt::format("the variant {} has no code", variant.name));
    if (!variants.insert({variant.name, variant.backend}).second) {
      throw InputError(fmt::format("two {} variants are called {}", variant.backend, variant.name));
    }
  }
}

std::vector<std::string> requested_names(const std::vector<Workload>& workloads,
                                         const RunOptions& options) {
  if (options.suite.empty() && !options.cases.empty()) return options.cases;
  const std::vector<std::string> suites = suite_names(workloads);
  if (!options.suite.empty() && std::ranges::count(suites, options.suite) == 0) {
    throw InputError(
        fmt::format("--suite {}: the suites are {}", printable(options.suite), list_text(suites)));
  }
  std::vector<std::string> names;
  for (const Workload& workload : workloads) {
    for (const std::string& name : suite_cases(workload.problem, options.suite)) {
      if (std::ranges::count(options.cases, name) == 0) names.push_back(name);
    }
  }
  names.insert(names.end(), options.cases.begin(), options.cases.end());
  return names;
}

std::vector<PlannedCase> plan_input_cases(const std::vector<Workload>& workloads,
                                          const RunOptions& options) {
  const UserInput input = load_user_input(options.input);
  std::string refusal = "no workload of this binary takes input";
  std::vector<PlannedCase> offered;
  std::vector<std::string> names;
  for (const Workload& workload : workloads) {
    if (!workload.problem.adopt_input) continue;
    try {
      offered.push_back({&workload, adopt_user_input(workload.problem, input, options.input).spec});
      names.push_back(offered.back().spec.name);
    } catch (const Unavailable& error) {
      refusal = error.what();
    }
  }
  if (offered.empty()) throw InputError("--input: " + refusal);
  if (options.cases.empty()) return offered;
  std::vector<PlannedCase> cases;
  for (const std::string& name : options.cases) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw InputError(
          fmt::format("--case {}: with this --input the cases are {}", name, list_text(names)));
    }
    cases.push_back(offered[found - names.begin()]);
  }
  return cases;
}

}  // namespace

void apply_variant_filter(std::vector<PlannedCase>& cases, const RunOptions& options) {
  std::vector<std::string> known;
  for (const PlannedCase& planned : cases) {
    for (const Variant& variant : planned.workload->variants) {
      if (std::ranges::count(known, variant.name) == 0) known.push_back(variant.name);
    }
  }
  const auto require_known = [&](const char* flag, const std::string& name) {
    if (std::ranges::count(known, name) > 0) return;
    throw InputError(
        fmt::format("{} {}: these cases have only the variants {}", flag, name, list_text(known)));
  };
  const Settings settings = settings_of(options);
  for (const std::string& name : settings.variants) require_known("--variant", name);
  if (!settings.versus.empty()) {
    require_known("--versus", settings.versus);
    if (!settings.variants.empty() && std::ranges::count(settings.variants, settings.versus) == 0) {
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
}

void check_workloads(const std::vector<Workload>& workloads) {
  std::set<std::string> names;
  for (const Workload& workload : workloads) {
    with_context(fmt::format("workload {}", printable(workload.problem.name)), [&] {
      check_workload(workload);
      if (!names.insert(workload.problem.name).second) throw InputError("two have this name");
    });
  }
}

std::vector<std::string> suite_names(std::span<const Workload> workloads) {
  std::vector<std::string> names = {"quick", "full"};
  for (const Workload& workload : workloads) {
    for (const auto& [name, sizes] : workload.problem.other_suites) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::vector<std::string> suite_cases(const Problem& problem, const std::string& suite) {
  std::vector<std::string> names;
  if (suite.empty() || suite == "quick" || suite == "full") {
    names =
        suite == "full" && !problem.full_sizes.empty() ? problem.full_sizes : problem.quick_sizes;
  } else if (problem.other_suites.contains(suite)) {
    names = problem.other_suites.at(suite);
  }
  for (std::string& name : names) name = case_name(problem, name);
  return names;
}

std::string case_pattern(const Problem& problem) {
  return case_name(problem, problem.size_pattern);
}

PlannedCase plan_named_case(const std::vector<Workload>& workloads, const std::string& name) {
  const Workload* match = nullptr;
  std::vector<std::string> patterns;
  for (const Workload& workload : workloads) {
    const std::string& prefix = workload.problem.name;
    patterns.push_back(case_pattern(workload.problem));
    if (name != prefix && !name.starts_with(prefix + "-")) continue;
    if (match == nullptr || prefix.size() > match->problem.name.size()) match = &workload;
  }
  return with_context("case " + printable(name), [&] {
    if (match == nullptr) throw InputError("no such workload; write " + list_text(patterns));
    const Problem& problem = match->problem;
    PlannedCase planned{match, {}};
    try {
      planned.spec = problem.parse(name.substr(std::min(name.size(), problem.name.size() + 1)));
      if (!is_plain_name(name)) throw InputError(std::string(plain_name_rule));
    } catch (const ResourceError&) {
      throw;
    } catch (const std::exception& error) {
      throw InputError(fmt::format("{}; write {}", printable(error.what()), case_pattern(problem)));
    }
    planned.spec.name = name;
    check_case(problem, planned.spec);
    return planned;
  });
}

UserCase adopt_user_input(const Problem& problem, const UserInput& input,
                          const InputOptions& options) {
  UserCase adopted = with_context(options.file, [&] { return problem.adopt_input(input); });
  adopted.spec.name = case_name(problem, input_stem(options));
  check_case(problem, adopted.spec);
  return adopted;
}

std::vector<PlannedCase> plan_cases(const std::vector<Workload>& workloads,
                                    const RunOptions& options) {
  std::vector<PlannedCase> cases;
  if (!options.input.file.empty()) {
    cases = plan_input_cases(workloads, options);
  } else {
    for (const std::string& name : requested_names(workloads, options)) {
      cases.push_back(plan_named_case(workloads, name));
    }
  }
  if (cases.empty()) throw InputError("the suite is empty; name a --case");
  std::set<std::string> names;
  for (const PlannedCase& planned : cases) {
    if (!names.insert(planned.spec.name).second) {
      throw InputError(fmt::format("case {}: it is named twice", planned.spec.name));
    }
  }
  apply_variant_filter(cases, options);
  return cases;
}

std::vector<std::string> wanted_backends(const std::vector<PlannedCase>& cases,
                                         const Settings& settings) {
  std::set<std::string> backends;
  for (const PlannedCase& planned : cases) {
    for (const Variant& variant : planned.workload->variants) {
      if (is_selected(variant, settings)) backends.insert(variant.backend);
    }
  }
  return {backends.begin(), backends.end()};
}

void require_memory(const PlannedCase& planned, const Settings& settings, const DeviceInfo& device,
                    int copies) {
  double read = 0;
  double written = 0;
  double on_device = 0;
  for (const Buffer& buffer : planned.spec.buffers) {
    const auto bytes = copies * static_cast<double>(buffer_bytes(buffer));
    read += is_read(buffer.role) ? bytes : 0;
    written += is_written(buffer.role) ? bytes : 0;
    on_device += buffer.role == Role::inout ? 2 * bytes : bytes;
  }
  const auto stated = copies * static_cast<double>(planned.spec.bytes);
  on_device += stated > 0 ? stated : read + written;  // The copy baseline.
  // Both fixtures' inputs, each variant's outputs, one download in flight, and the other fixture's
  // result if no file keeps it.
  const auto variants = std::ssize(select_variants(*planned.workload, settings, device.backend));
  const double on_host =
      2 * read + written * static_cast<double>(variants + (settings.hashes_only ? 2 : 1));

  const std::string what = "case " + planned.spec.name;
  if (device.memory_bytes > 0 && on_device > static_cast<double>(device.memory_bytes)) {
    throw ResourceError(
        fmt::format("{} needs {} of device memory, but {} has {}; choose a smaller case", what,
                    bytes_text(on_device), device.name, bytes_text(device.memory_bytes)));
  }
  require_host_memory(on_host + (device.memory_bytes > 0 ? 0 : on_device), what);
}

}  // namespace kernelproof
