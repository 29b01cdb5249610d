#include "bench/google/rows.hpp"

#include <numeric>

#include "core/statistics.hpp"

namespace kernelproof {

std::vector<GoogleRow> repetition_rows(const CaseRecord& record, const std::string& twin,
                                       int repetitions) {
  const std::vector<double>& times_us = record.series_of(twin, record.own_metric())->values;
  const int count = std::min(repetitions, static_cast<int>(times_us.size()));
  const Series* iterations = record.series_of(twin, metric::iterations);
  const auto calls = parts_of(
      iterations != nullptr ? iterations->values : std::vector(times_us.size(), 1.0), count);
  const std::vector<double> real_us = part_medians(times_us, count);
  const std::vector<double> cpu_us =
      part_medians(record.series_of(twin, record.host_metric())->values, count);
  std::vector<GoogleRow> rows;
  rows.reserve(count);
  for (int i = 0; i < count; ++i) {
    rows.push_back({.repetition = i,
                    .iterations = std::llround(std::reduce(calls[i].begin(), calls[i].end())),
                    .values = {.real_us = real_us[i], .cpu_us = cpu_us[i]}});
  }
  const Samples* counters = find_named(record.counters, twin);
  for (const Series& counter : counters != nullptr ? counters->series : std::vector<Series>{}) {
    for (std::size_t i = 0; const double median : part_medians(counter.values, count)) {
      if (!std::isnan(median)) rows[i].values.counters[counter.name] = median;
      ++i;
    }
  }
  return rows;
}

AggregateRecord aggregate_of(const std::vector<GoogleRow>& rows, const std::string& name,
                             bool is_share,
                             const std::function<double(const std::vector<double>&)>& compute) {
  const double scale = static_cast<double>(std::max<std::int64_t>(rows[0].iterations, 1)) / 1e6;
  std::vector<double> real_s;
  std::vector<double> cpu_s;
  std::map<std::string, std::vector<double>> counters;
  for (const GoogleRow& row : rows) {
    real_s.push_back(row.values.real_us * scale);
    cpu_s.push_back(row.values.cpu_us * scale);
    for (const auto& [counter, value] : row.values.counters) counters[counter].push_back(value);
  }
  const double unit = is_share ? 1 : scale;
  AggregateRecord aggregate{name, is_share, compute(real_s) / unit, compute(cpu_s) / unit};
  for (const auto& [counter, values] : counters) aggregate.counters[counter] = compute(values);
  return aggregate;
}

}  // namespace kernelproof
