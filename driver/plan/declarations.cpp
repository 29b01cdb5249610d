#include "driver/plan/declarations.hpp"

#include <algorithm>
#include <set>

#include "bench/google/functions.hpp"
#include "core/axes.hpp"
#include "core/context.hpp"
#include "core/text/text.hpp"
#include "reference/judge/expectation.hpp"

namespace kernelproof {
namespace {

void check_workload(const Workload& workload) {
  const Problem& problem = workload.problem;
  if (holds_functions(workload)) return;
  check_axes(problem.axes);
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
    with_context("variant " + variant.name, [&] { declared_format(variant.computes_in); });
    std::vector<Axis> both = variant.axes;
    for (const Axis& axis : problem.axes) both.push_back(combinations({axis})[0][0]);
    with_context("variant " + variant.name, [&] { check_axes(both); });
    if (!variants.insert({variant.name, variant.backend}).second) {
      throw InputError(fmt::format("two {} variants are called {}", variant.backend, variant.name));
    }
  }
}

// Several may share the name. Each takes the values that it can, and each value needs a taker.
void override_axis(const std::vector<Axis*>& all, const std::string& name,
                   const std::vector<std::string>& texts) {
  std::map<Axis*, std::vector<Parameter>> taken;
  std::set<std::string> known;
  for (Axis* axis : all) {
    known.insert(fmt::format("{} ({})", axis->name, values_text(*axis)));
    if (axis->name == name) taken[axis];
  }
  if (taken.empty()) {
    throw InputError(known.empty() ? "this program has no axes"
                                   : "the axes are " + list_text({known.begin(), known.end()}));
  }
  if (texts.empty()) throw InputError("it is given no value");
  for (const std::string& text : texts) {
    std::vector<std::string> refusals;
    for (auto& [axis, values] : taken) {
      try {
        Parameter value = parse_axis_value(*axis, text);
        if (std::ranges::count(values, value) == 0) values.push_back(std::move(value));
      } catch (const InputError& error) {
        refusals.emplace_back(error.what());
      }
    }
    if (refusals.size() == taken.size()) throw InputError(refusals[0]);
  }
  for (auto& [axis, values] : taken) axis->values = std::move(values);
}

std::vector<Variant> configurations(const Variant& variant) {
  constexpr std::size_t longest_name = 100;
  std::vector<Variant> all;
  for (std::vector<Axis>& combination : combinations(variant.axes)) {
    Variant& one = all.emplace_back(variant);
    one.axes = std::move(combination);
    if (one.axes.empty()) continue;
    one.name += "-" + combination_text(one.axes);
    if (one.name.size() > longest_name)
      throw InputError(fmt::format("the name {} has over {} characters", one.name, longest_name));
  }
  return all;
}

std::string with_axes(const std::string& size, const std::string& axes) {
  return size + (size.empty() || axes.empty() ? "" : ",") + axes;
}

}  // namespace

std::string case_name(const Problem& problem, const std::string& size) {
  return size.empty() ? problem.name : problem.name + "-" + size;
}

std::vector<Workload> with_functions(std::vector<Workload> workloads) {
  if (std::optional<Workload> functions = functions_workload())
    workloads.push_back(std::move(*functions));
  return workloads;
}

std::vector<Workload> configured(std::vector<Workload> workloads,
                                 const std::map<std::string, std::vector<std::string>>& axes) {
  std::vector<Axis*> all;
  for (Workload& workload : workloads) {
    for (Axis& axis : workload.problem.axes) all.push_back(&axis);
    for (Variant& variant : workload.variants) {
      for (Axis& axis : variant.axes) all.push_back(&axis);
    }
  }
  for (const auto& entry : axes) {
    with_context("--axis " + printable(entry.first),
                 [&] { override_axis(all, entry.first, entry.second); });
  }
  for (Workload& workload : workloads) {
    for (const Variant& variant : std::exchange(workload.variants, {}))
      std::ranges::move(configurations(variant), std::back_inserter(workload.variants));
  }
  return workloads;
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
  const bool is_usual = suite.empty() || suite == "quick" || suite == "full";
  if (is_usual) {
    names =
        suite == "full" && !problem.full_sizes.empty() ? problem.full_sizes : problem.quick_sizes;
  } else if (problem.other_suites.contains(suite)) {
    names = problem.other_suites.at(suite);
  }
  if (names.empty() && is_usual && !problem.axes.empty() && problem.size_pattern.empty())
    names = {""};
  for (const std::string& size : std::exchange(names, {})) {
    for (const std::vector<Axis>& combination : combinations(problem.axes))
      names.push_back(case_name(problem, with_axes(size, combination_text(combination))));
  }
  return names;
}

std::string case_pattern(const Problem& problem) {
  return case_name(problem, with_axes(problem.size_pattern, axes_pattern(problem.axes)));
}

}  // namespace kernelproof
