#include "analysis/summary/overview.hpp"

#include <algorithm>
#include <set>

#include "analysis/summary/case_table.hpp"
#include "analysis/summary/figures.hpp"
#include "analysis/summary/proof.hpp"
#include "analysis/summary/standings.hpp"
#include "core/axes.hpp"

namespace kernelproof {
namespace {

std::string axis_cell(const Case& spec, const std::string& axis) {
  const bool has_axis = std::ranges::count(spec.axes, axis) > 0 && spec.parameters.contains(axis);
  return has_axis ? parameter_text(spec.parameters.at(axis)) : "";
}

// One wrong configuration fails the variant, whatever the best one's time.
std::string gates_cell(const CaseRecord& record, const TwinRecord& shown) {
  if (record.status == Status::error) return "ERROR";
  for (const TwinRecord& twin : record.twins) {
    if (twin.family() == shown.family() && twin.status == Status::fail) return "FAIL";
  }
  if (shown.status != Status::pass) return "n/a";
  const auto concerns = [&](const WeakPoint& point) { return point.concerns(shown.variant); };
  return std::ranges::any_of(weak_points(record), concerns) ? "weak" : "pass";
}

std::vector<std::string> figure_cells(const CaseSummary& summary, const TwinRecord& twin) {
  const TimingSummary& timing = *find_named(summary.twins, twin.name);
  const std::string base = base_variant(summary);
  return {figure(timing.median(metric::device_single)),
          figure(gigabytes_per_second(summary, timing)),
          percent_text(share_of_copy(summary, timing)),
          ratio_cell(compare_twins(*summary.record, Question::graph_replay,
                                   twin_name(twin.variant, Mode::stream), twin)),
          base == twin.family() || base == twin.variant
              ? "base"
              : ratio_cell(compare_with_base(summary, Question::versus, base, twin))};
}

}  // namespace

std::string name_without_axes(const Case& spec) {
  const std::size_t start = spec.axes.empty() ? 0 : spec.name.find(spec.axes[0] + "=");
  return start > 0 && start != std::string::npos ? spec.name.substr(0, start - 1) : spec.name;
}

Overview::Overview(const std::vector<CaseRecord>& cases, const Settings& settings) {
  if (std::ranges::count(cases, true, &CaseRecord::has_gates) < 2) return;
  std::set<std::string> names;
  std::set<std::string> bases;
  std::map<std::string, std::size_t> axis_widths;
  Column of_cases{"case", 0, true};
  Column of_variants{"variant", 0, true};
  for (const CaseRecord& record : cases) {
    if (!record.has_gates()) continue;
    const Case& spec = record.problem.spec;
    of_cases.width = std::max(of_cases.width, names.insert(name_without_axes(spec)).first->size());
    bases.insert(settings.versus.empty() ? usual_base(record.twins) : settings.versus);
    for (const std::string& axis : spec.axes) {
      if (!axis_widths.contains(axis)) axes_.push_back(axis);
      axis_widths[axis] = std::max(axis_widths[axis], axis_cell(spec, axis).size());
    }
    for (const TwinRecord& twin : record.twins)
      of_variants.width = std::max(of_variants.width, twin.variant.size());
  }
  names_cases_ = names.size() > 1;
  if (names_cases_) columns_.push_back(of_cases);
  for (const std::string& axis : axes_) columns_.push_back({axis, axis_widths[axis]});
  const bool has_one_base = bases.size() == 1 && !bases.contains("");
  columns_.insert(columns_.end(), {of_variants,
                                   {"gates", 0, true},
                                   {"device", 7},
                                   {"GB/s", 5},
                                   {"of copy"},
                                   {"graph speed-up"},
                                   {"vs " + (has_one_base ? *bases.begin() : "base")}});
}

std::vector<std::vector<std::string>> Overview::rows(const CaseSummary& summary) const {
  const CaseRecord& record = *summary.record;
  if (columns_.empty() || !record.has_gates()) return {};
  std::vector<std::string> start;
  if (names_cases_) start.push_back(name_without_axes(record.problem.spec));
  for (const std::string& axis : axes_) start.push_back(axis_cell(record.problem.spec, axis));

  const std::vector<Standing> timed = standings(summary);
  std::vector<std::vector<std::string>> all;
  std::set<std::string> families;
  for (const TwinRecord& twin : record.twins) {
    if (!families.insert(twin.family()).second) continue;
    const auto standing = std::ranges::find(
        timed, twin.family(), [](const Standing& each) { return each.best->family(); });
    std::vector<std::string>& row = all.emplace_back(start);
    if (standing == timed.end()) {
      row.insert(row.end(), {twin.family(), gates_cell(record, twin)});
      continue;
    }
    row.insert(row.end(), {standing->best->variant, gates_cell(record, *standing->best)});
    std::ranges::move(figure_cells(summary, *standing->best), std::back_inserter(row));
  }
  return all;
}

}  // namespace kernelproof
