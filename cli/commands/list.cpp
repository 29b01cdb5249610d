#include "cli/command.hpp"
#include "cli/text/terminal.hpp"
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

std::string workload_text(const Workload& workload) {
  const Problem& problem = workload.problem;
  Table rows;
  for (const ListedVariant& variant : listed_variants(workload)) {
    rows.push_back({{variant.name}, {list_text(variant.backends)}, {variant.summary}});
    for (const Axis& axis : variant.axes)
      rows.push_back({{fmt::format("  axis {}: {}", axis.name, values_text(axis))}});
  }
  std::string text = styled(case_pattern(problem), Style::bold) +
                     (problem.summary.empty() ? "" : "  " + problem.summary) + "\n" +
                     table_text(rows, "lll");
  for (const Axis& axis : problem.axes)
    text += wrapped(fmt::format("axis {}: {}", axis.name, values_text(axis)), 2, 4);
  std::string suites;
  for (const std::string& suite : suite_names({&workload, 1})) {
    if (const auto cases = suite_cases(problem, suite); !cases.empty())
      suites += wrapped(fmt::format("{:<13} {}", suite + " suite:",
                                    problem.axes.empty() ? list_text(cases)
                                                         : count_of(std::ssize(cases), "case") +
                                                               ", from " + cases[0]),
                        2, 16);
  }
  return text + (suites.empty() ? "  in no suite: name it with --case\n" : suites);
}

int list(const Program& program) {
  Json::Array workloads;
  std::vector<std::string> texts;
  for (const Workload& workload : program.workloads) {
    workloads.push_back(workload_json(workload));
    texts.push_back(workload_text(workload));
  }
  print(program.json ? Json(Json::Object{{"workloads", workloads}}).dump()
                     : fmt::format("{}", fmt::join(texts, "\n")));
  return exit_code::ok;
}

}  // namespace

Command list_command() {
  return {"list", "List the workloads, their variants and their cases", {"list"}, {}, list};
}

}  // namespace kernelproof
