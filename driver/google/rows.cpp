#include "driver/google/google.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "analysis/summary/proof.hpp"

namespace kernelproof {
namespace {

double total_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end());
}

double statistic(const std::string& name, const std::vector<double>& values) {
  const double mean = mean_of(values);
  const double deviation = deviation_of(values);
  if (name == "cv") return mean != 0 ? deviation / mean : 0;
  return name == "mean" ? mean : name == "stddev" ? deviation : quantiles(values).median;
}

void add_aggregates(std::vector<GoogleRow>& rows) {
  std::vector<double> real_us;
  std::vector<double> cpu_us;
  std::map<std::string, std::vector<double>> counters;
  for (const GoogleRow& row : rows) {
    real_us.push_back(row.real_us);
    cpu_us.push_back(row.cpu_us);
    for (const auto& [name, value] : row.counters) counters[name].push_back(value);
  }
  for (const char* name : {"mean", "median", "stddev", "cv"}) {
    GoogleRow row{
        rows[0].benchmark,        rows[0].family,         0, name, {}, std::ssize(real_us),
        statistic(name, real_us), statistic(name, cpu_us)};
    for (const auto& [counter, values] : counters) row.counters[counter] = statistic(name, values);
    rows.push_back(std::move(row));
  }
}

std::vector<GoogleRow> timed_rows(const CaseRecord& record, const Samples& samples,
                                  GoogleRow first) {
  const Series& real = *find_named(samples.series, record.own_metric());
  const Series& cpu = *find_named(samples.series, record.host_metric());
  const Series* iterations = find_named(samples.series, metric::iterations);
  const Samples* counters = find_named(record.counters, samples.name);
  const int rounds = static_cast<int>(real.values.size());
  const int count = first.benchmark.repetitions = std::min(first.benchmark.repetitions, rounds);
  std::vector<GoogleRow> rows(count, first);
  for (int i = 0; i < count; ++i) {
    const auto share = [&](const Series& series) {
      std::vector<double> values(series.values.begin() + std::int64_t{rounds} * i / count,
                                 series.values.begin() + std::int64_t{rounds} * (i + 1) / count);
      std::erase_if(values, [](double value) { return std::isnan(value); });
      return values;
    };
    GoogleRow& row = rows[i];
    row.repetition = i;
    row.iterations = iterations != nullptr ? std::llround(total_of(share(*iterations)))
                                           : std::ssize(share(real));
    row.real_us = quantiles(share(real)).median;
    row.cpu_us = quantiles(share(cpu)).median;
    for (const Series& counter : counters != nullptr ? counters->series : std::vector<Series>{}) {
      if (!share(counter).empty()) row.counters[counter.name] = quantiles(share(counter)).median;
    }
  }
  if (count > 1) add_aggregates(rows);
  return rows;
}

FunctionRecord as_function(const CaseRecord& record, const TwinRecord& twin) {
  if (const FunctionRecord* function = find_named(record.functions, twin.name)) return *function;
  const bool is_weak = has_weak_proof(record, twin.variant);
  return {record.full_name(twin.name), "us",
          record.device.simulated  ? "simulated"
          : record.device.software ? "software device"
          : is_weak                ? "weak proof"
                                   : ""};
}

}  // namespace

std::vector<GoogleRow> google_rows(const StoredRun& run, const std::vector<std::string>& names,
                                   int repetitions) {
  const std::set<std::string> wanted(names.begin(), names.end());
  std::vector<GoogleRow> rows;
  for (const CaseRecord& record : run.cases) {
    for (const TwinRecord& twin : record.twins) {
      if (!wanted.contains(record.full_name(twin.name)) || record.status == Status::error) continue;
      GoogleRow row{as_function(record, twin), rows.empty() ? 0 : rows.back().family + 1};
      if (twin.status == Status::pass) {
        if (row.benchmark.repetitions <= 1) row.benchmark.repetitions = repetitions;
        std::ranges::move(timed_rows(record, *find_named(record.samples, twin.name), row),
                          std::back_inserter(rows));
      } else if (!record.has_gates() &&
                 (twin.status == Status::unavailable || row.benchmark.is_error)) {
        row.skipped = twin.reason;
        rows.push_back(row);
      }
    }
  }
  return rows;
}

}  // namespace kernelproof
