#include "cli/command.hpp"
#include "core/axes.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "driver/plan/plan.hpp"
#include "store/run/record_fields.hpp"

namespace kernelproof {
namespace {

// A variant's name, with all the backends that have it.
struct ListedVariant {
  std::string name;
  std::string summary;
  std::vector<std::string> backends;
  std::vector<Axis> axes;
};

std::vector<ListedVariant> listed_variants(const Workload& workload) {
  std::vector<ListedVariant> variants;
  for (const Variant& variant : workload.variants) {
    ListedVariant& listed = find_or_add(variants, variant.name);
    listed.summary = variant.summary;
    listed.backends.push_back(variant.backend);
    for (const Axis& axis : variant.axes) find_or_add(listed.axes, axis.name) = axis;
  }
  return variants;
}

Json axes_json(const std::vector<Axis>& axes) {
  Json::Object by_name;
  for (const Axis& axis : axes) by_name.emplace_back(axis.name, to_json(axis.values));
  return by_name;
}

Json workload_json(const Workload& workload) {
  const Problem& problem = workload.problem;
  Json::Array variants;
  for (const ListedVariant& variant : listed_variants(workload)) {
    variants.emplace_back(Json::Object{{"name", variant.name},
                                       {"summary", variant.summary},
                                       {"backends", to_json(variant.backends)},
                                       {"axes", axes_json(variant.axes)}});
  }
  Json other_suites = Json::Object{};
  for (const auto& [suite, sizes] : problem.other_suites)
    other_suites[suite] = to_json(suite_cases(problem, suite));
  return Json::Object{{"name", problem.name},
                      {"summary", problem.summary},
                      {"case_pattern", case_pattern(problem)},
                      {"takes_input", static_cast<bool>(problem.adopt_input)},
                      {"quick", to_json(suite_cases(problem, "quick"))},
                      {"full", to_json(suite_cases(problem, "full"))},
                      {"other_suites", other_suites},
                      {"axes", axes_json(problem.axes)},
                      {"variants", variants}};
}

Document workload_view(const Workload& workload) {
  const Problem& problem = workload.problem;
  const auto summary = [](const ListedVariant& variant) {
    std::string text = variant.summary;
    for (const Axis& axis : variant.axes)
      text += fmt::format("{}axis {}: {}", text.empty() ? "" : "; ", axis.name, values_text(axis));
    return text;
  };
  Table table =
      table_of(listed_variants(workload),
               {{"", &ListedVariant::name, Align::left},
                {"", [](auto& variant) { return list_text(variant.backends); }, Align::left},
                {"", summary, Align::left}});
  table.shows_titles = false;
  Document text;
  text.heading({case_pattern(problem), problem.summary}).table(table);
  for (const Axis& axis : problem.axes)
    text.remark(fmt::format("axis {}: {}", axis.name, values_text(axis)));
  Document suites;
  for (const std::string& suite : suite_names({&workload, 1})) {
    if (const auto cases = suite_cases(problem, suite); !cases.empty())
      suites.field("  " + suite + " suite:",
                   problem.axes.empty()
                       ? list_text(cases)
                       : count_of(std::ssize(cases), "case") + ", from " + cases[0],
                   16);
  }
  return text.add(suites.blocks.empty() ? suites.remark("in no suite: name it with --case")
                                        : suites);
}

Severity list(const Program& program) {
  Json::Array workloads;
  Document text;
  for (const Workload& workload : program.workloads) {
    if (!workloads.empty()) text.gap();
    workloads.push_back(workload_json(workload));
    text.add(workload_view(workload));
  }
  return deliver(program, Findings(), text, Json::Object{{"workloads", workloads}});
}

}  // namespace

Command list_command() {
  return {"list", "List the workloads, their variants and their cases", {"list"}, {}, list};
}

}  // namespace kernelproof
