// Failed twins are left out: compare.py would score their missing time as a speed-up.
#include <algorithm>
#include <cmath>

#include "analysis/summary/proof.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

Json repetition(const CaseRecord& record, const std::string& twin, int family, std::size_t round,
                std::size_t rounds) {
  const std::string name = record.full_name(twin);
  Json entry =
      Json::Object{{"name", name},
                   {"family_index", family},
                   {"per_family_instance_index", 0},
                   {"run_name", name},
                   {"run_type", "iteration"},
                   {"repetitions", rounds},
                   {"repetition_index", round},
                   {"threads", 1},
                   {"iterations", 1},
                   {"real_time", record.series_of(twin, record.own_metric())->values[round]},
                   {"cpu_time", record.series_of(twin, record.host_metric())->values[round]},
                   {"time_unit", "us"}};
  if (const FunctionRecord* function = find_named(record.functions, twin)) {
    entry["threads"] = function->threads;
    entry["label"] = function->label.empty() ? "unchecked" : function->label;
  }
  if (const Series* count = record.series_of(twin, metric::iterations);
      count != nullptr && round < count->values.size())
    entry["iterations"] = std::int64_t{std::llround(count->values[round])};
  // A kernel's metrics stand where a function's counters do.
  const Samples* counters = find_named(record.has_gates() ? record.samples : record.counters, twin);
  for (const Series& series :
       counters != nullptr ? std::span(counters->series) : std::span<const Series>()) {
    if (entry.find(series.name) == nullptr && round < series.values.size() &&
        std::isfinite(series.values[round]))
      entry[series.name] = series.values[round];
  }
  return entry;
}

}  // namespace

Json::Array benchmark_entries(const CaseRecord& record, int& families) {
  Json::Array entries;
  for (const TwinRecord& twin : record.twins) {
    const Series* own = record.series_of(twin.name, record.own_metric());
    const Series* host = record.series_of(twin.name, record.host_metric());
    if (own == nullptr || host == nullptr) continue;
    const bool is_weak = has_weak_proof(record, twin.variant);
    const std::size_t rounds = std::min(own->values.size(), host->values.size());
    for (std::size_t round = 0; round < rounds; ++round) {
      Json& entry = entries.emplace_back(repetition(record, twin.name, families, round, rounds));
      if (is_weak && entry.find("label") == nullptr) entry["label"] = "weak proof";
    }
    ++families;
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
