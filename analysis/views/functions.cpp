#include <algorithm>
#include <array>

#include "analysis/summary/figures.hpp"
#include "analysis/views/views.hpp"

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

}  // namespace

Table functions_table(const CaseSummary& summary) {
  const auto time = [&](const char* metric) {
    return [&summary, metric](const FunctionRecord& function) -> Cell {
      const TimingSummary* timing = find_named(summary.twins, function.name);
      if (timing == nullptr) return Cell("not timed").ending_row();
      const std::string& unit = function.time_unit;
      const double scale = unit == "ns" ? 1e3 : unit == "ms" ? 1e-3 : unit == "s" ? 1e-6 : 1;
      const Quantiles us = timing->spread(metric);
      return spread_text({us.p10 * scale, us.median * scale, us.p90 * scale}) + " " + unit;
    };
  };
  const auto remarks = [&](const FunctionRecord& function) {
    std::string text;
    if (const TimingSummary* counters = find_named(summary.counters, function.name)) {
      for (const MetricSummary& counter : counters->metrics)
        text += counter_text(function, counter) + " ";
    }
    return text + function.label;
  };
  return table_of(summary.record->functions, {{"benchmark", &FunctionRecord::name, Align::left},
                                              {"real time", time(metric::real_time)},
                                              {"CPU time", time(metric::cpu_time)},
                                              {"", remarks, Align::left}});
}

}  // namespace kernelproof
