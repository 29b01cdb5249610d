// Failed twins are left out: compare.py would score their missing time as a speed-up.
#include <algorithm>
#include <cmath>

#include "analysis/summary/proof.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

Json repetition(const std::string& name, int family, std::size_t round, std::size_t rounds,
                double real_us, double cpu_us) {
  return Json::Object{{"name", name},
                      {"family_index", family},
                      {"per_family_instance_index", 0},
                      {"run_name", name},
                      {"run_type", "iteration"},
                      {"repetitions", rounds},
                      {"repetition_index", round},
                      {"threads", 1},
                      {"iterations", 1},
                      {"real_time", real_us},
                      {"cpu_time", cpu_us},
                      {"time_unit", "us"}};
}

void add_repetitions(const std::string& name, int family, const Samples& samples, bool weak,
                     Json::Array& benchmarks) {
  const Series* device = find_named(samples.series, metric::device_single);
  const Series* host = find_named(samples.series, metric::host_single);
  if (device == nullptr || host == nullptr) return;
  const std::size_t rounds = std::min(device->values.size(), host->values.size());
  for (std::size_t round = 0; round < rounds; ++round) {
    Json entry =
        repetition(name, family, round, rounds, device->values[round], host->values[round]);
    for (const Series& series : samples.series) {
      if (round < series.values.size()) entry[series.name] = series.values[round];
    }
    if (weak) entry["label"] = "weak proof";
    benchmarks.push_back(std::move(entry));
  }
}

void add_function_repetitions(const CaseRecord& record, int family, const Samples& samples,
                              Json::Array& benchmarks) {
  const FunctionRecord* function = find_named(record.functions, samples.name);
  const Series* real = find_named(samples.series, metric::real_time);
  const Series* cpu = find_named(samples.series, metric::cpu_time);
  const Series* iterations = find_named(samples.series, metric::iterations);
  const Samples* counters = find_named(record.counters, samples.name);
  if (function == nullptr || real == nullptr || cpu == nullptr || iterations == nullptr) return;
  const std::size_t rounds =
      std::min({real->values.size(), cpu->values.size(), iterations->values.size()});
  for (std::size_t round = 0; round < rounds; ++round) {
    Json entry =
        repetition(samples.name, family, round, rounds, real->values[round], cpu->values[round]);
    entry["threads"] = function->threads;
    entry["iterations"] = std::int64_t{std::llround(iterations->values[round])};
    entry["label"] = function->label.empty() ? "unchecked" : function->label;
    for (const Series& series : counters != nullptr ? counters->series : std::vector<Series>{}) {
      if (entry.find(series.name) == nullptr && round < series.values.size() &&
          std::isfinite(series.values[round]))
        entry[series.name] = series.values[round];
    }
    benchmarks.push_back(std::move(entry));
  }
}

}  // namespace

Json::Array benchmark_entries(const CaseRecord& record, int& families) {
  Json::Array entries;
  const std::vector<WeakPoint> points = weak_points(record);
  for (const TwinRecord& twin : record.twins) {
    const Samples* samples = find_named(record.samples, twin.name);
    if (twin.status != Status::pass || samples == nullptr) continue;
    if (record.is_unchecked()) {
      add_function_repetitions(record, families++, *samples, entries);
      continue;
    }
    const bool weak =
        std::ranges::any_of(points, [&](auto& point) { return point.concerns(twin.variant); });
    add_repetitions(record.full_name(twin.name), families++, *samples, weak, entries);
  }
  return entries;
}

Json benchmark_head(const RunRecord& record) {
  const Json::Object context = {{"date", record.started_utc},
                                {"device", record.device.name},
                                {"backend", record.device.backend},
                                {"simulated", record.device.simulated},
                                {"software", record.device.software},
                                {"threads", record.device.threads},
                                {"cache", record.settings.cache},
                                {"real_time_metric", metric::device_single},
                                {"cpu_time_metric", metric::host_single}};
  return Json::Object{{"context", context}};
}

// An entry to a line, and a case at a time: this is by far the largest of the derived files.
void write_benchmark_json(const StoredRun& run, const Path& path) {
  write_file_in_pieces(path, [&](const Append& append) {
    std::string text = fmt::format("{{\"context\": {},\"benchmarks\": [",
                                   benchmark_head(run.record).at("context").dump());
    const char* separator = "\n";
    int families = 0;
    for (const CaseRecord& record : run.cases) {
      for (const Json& entry : benchmark_entries(record, families))
        text += std::exchange(separator, ",\n") + entry.brief();
      append(std::as_bytes(std::span(text)));
      text.clear();
    }
    text += "\n]}\n";
    append(std::as_bytes(std::span(text)));
  });
}

}  // namespace kernelproof
