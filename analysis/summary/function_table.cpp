#include <algorithm>
#include <array>

#include "analysis/summary/case_table.hpp"
#include "analysis/summary/figures.hpp"

namespace kernelproof {
namespace {

// As Google Benchmark writes it: "1.25G/s".
std::string counter_text(const FunctionRecord& function, const MetricSummary& counter) {
  constexpr int is_rate = 1;
  constexpr unsigned is_inverted = 1U << 31;
  constexpr std::array prefixes = {"", "k", "M", "G", "T", "P"};
  const bool is_binary = std::ranges::count(function.byte_counters, counter.name) > 0;
  const double thousand = is_binary ? 1024 : 1000;
  double value = counter.value.median;
  std::size_t power = 0;
  for (; std::abs(value) >= thousand && power + 1 < prefixes.size(); ++power) value /= thousand;
  const auto found = function.counter_flags.find(counter.name);
  const int flags = found != function.counter_flags.end() ? found->second : 0;
  return fmt::format("{}={}{}{}{}", counter.name, figure(value), prefixes.at(power),
                     is_binary && power > 0 ? "i" : "",
                     (flags & is_rate) == 0       ? ""
                     : (flags & is_inverted) != 0 ? "s"
                                                  : "/s");
}

std::string time_cell(const TimingSummary& timing, const char* metric, const std::string& unit) {
  const MetricSummary* found = find_named(timing.metrics, metric);
  if (found == nullptr) return "-";
  const double scale = unit == "ns" ? 1e3 : unit == "ms" ? 1e-3 : unit == "s" ? 1e-6 : 1;
  const Quantiles& us = found->value;
  return spread_text({us.p10 * scale, us.median * scale, us.p90 * scale}) + " " + unit;
}

}  // namespace

CaseTable function_table(const CaseSummary& summary) {
  CaseTable table{{"real time", "CPU time", ""},
                  {},
                  "Times are per iteration, as p10/median/p90 over the rounds."};
  for (const FunctionRecord& function : summary.record->functions) {
    CaseRow& row = table.rows.emplace_back(CaseRow{function.name});
    const TimingSummary* timing = find_named(summary.twins, function.name);
    if (timing == nullptr) continue;
    std::vector<std::string> remarks;
    if (const TimingSummary* counters = find_named(summary.counters, function.name)) {
      for (const MetricSummary& counter : counters->metrics)
        remarks.push_back(counter_text(function, counter));
    }
    if (!function.label.empty()) remarks.push_back(function.label);
    row.cells = {time_cell(*timing, metric::real_time, function.time_unit),
                 time_cell(*timing, metric::cpu_time, function.time_unit),
                 fmt::format("{}", fmt::join(remarks, " "))};
  }
  return table;
}

}  // namespace kernelproof
