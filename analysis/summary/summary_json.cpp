#include <array>

#include "analysis/summary/proof.hpp"
#include "analysis/summary/standings.hpp"
#include "analysis/summary/summary.hpp"
#include "core/text/fields.hpp"

namespace kernelproof {
namespace {

using Object = Json::Object;

Json comparison_json(const Comparison& comparison) {
  constexpr std::array questions = {"graph_replay", "technique", "versus"};
  constexpr std::array verdicts = {"faster", "slower", "same", "too_few_rounds", "inconclusive"};
  Json interval;
  if (const auto& found = comparison.interval) {
    interval =
        Object{{"low", found->low}, {"high", found->high}, {"confidence", found->confidence}};
  }
  return Object{{"question", questions.at(static_cast<std::size_t>(comparison.question))},
                {"base", comparison.base->name},
                {"candidate", comparison.candidate->name},
                {"metric", comparison.metric},
                {"ratio", to_json(comparison.ratio)},
                {"median_interval", interval},
                {"verdict", verdicts.at(static_cast<std::size_t>(comparison.verdict))}};
}

Json configurations_json(const CaseSummary& summary) {
  Object by_variant;
  for (const Standing& standing : standings(summary)) {
    if (standing.best->axes.empty()) continue;
    Json::Array tied;
    for (const TwinRecord* twin : standing.tied) tied.emplace_back(twin->variant);
    by_variant.emplace_back(standing.best->family(),
                            Object{{"best", standing.best->variant}, {"tied", tied}});
  }
  return by_variant;
}

Json graphs_json(const CaseSummary& summary) {
  Object by_twin;
  const auto count = [](std::optional<std::int64_t> value) {
    return value ? Json(*value) : Json();
  };
  for (const auto& [twin, graph] : summary.record->graphs) {
    by_twin.emplace_back(twin,
                         Object{{"nodes", graph.nodes},
                                {"kernel_nodes", graph.kernel_nodes},
                                {"edges", count(graph.edges)},
                                {"capture_us", graph.capture_us},
                                {"instantiate_us", graph.instantiate_us},
                                {"first_replay_us", graph.first_replay_us},
                                {"replays", graph.replays},
                                {"critical_path_us", graph.critical_path_us},
                                {"break_even_calls", count(break_even_calls(summary, twin))}});
  }
  return by_twin;
}

}  // namespace

Json timings_json(const std::vector<TimingSummary>& timings) {
  Json json = Object{};
  for (const TimingSummary& timing : timings) {
    for (const MetricSummary& metric : timing.metrics) {
      json[timing.name][metric.name] = to_json(metric.value);
    }
  }
  return json;
}

Json paired_ratios_json(const CaseSummary& summary) {
  Object ratios;
  for (const Comparison& comparison : summary.comparisons) {
    if (comparison.question != Question::graph_replay) continue;
    ratios.emplace_back(comparison.base->name + "/" + comparison.candidate->name,
                        to_json(comparison.ratio));
  }
  return ratios;
}

Json case_json(const CaseSummary& summary) {
  const Json record = encode(*summary.record);
  Json json;
  for (const char* key : {"status", "reason", "device", "problem", "fits_in_cache", "notes",
                          "libraries", "twins", "gates"}) {
    json[key] = record.at(key);
  }
  json["graphs"] = graphs_json(summary);
  json["rules"] = summary.rules;
  json["rounds"] = summary.rounds;
  for (const char* key :
       {"processes", "kind", "stopped_by", "fault", "host_tick_ns", "device_tick_ns"})
    json[key] = record.at(key);
  Json::Array noisy;
  for (const Noise& noise : summary.noisy) noisy.emplace_back(noise.name);
  json["noisy"] = std::move(noisy);
  json["outputs_fit_in_cache"] = outputs_fit_in_cache(*summary.record);
  json["impossible"] = to_json(summary.impossible);
  json["proof"] = proof_json(*summary.record);
  json["warnings"] = to_json(summary.warnings);
  json["variants"] = timings_json(summary.twins);
  json["baselines"] = timings_json(summary.baselines);
  json["steps"] = timings_json(summary.steps);
  json["throughput"] = Object{};
  json["accuracy"] = Object{};
  json["memory"] = Object{};
  json["framework_settings"] = to_json(summary.record->framework_settings);
  for (const TimingSummary& twin : summary.twins) {
    if (const auto& peak = find_named(summary.record->twins, twin.name)->peak_bytes)
      json["memory"][twin.name] = Object{{"peak_bytes", *peak}};
    if (const Accuracy found = summary.record->accuracy_of(twin.name); !found.empty()) {
      json["accuracy"][twin.name] =
          Object{{"error", found.error}, {"control_error", found.control_error}};
    }
    json["throughput"][twin.name] =
        Object{{"gb_per_s", gigabytes_per_second(summary, twin)},
               {"cold_gb_per_s", cold_gigabytes_per_second(summary, twin)},
               {"gflop_per_s", gigaflops_per_second(summary, twin)},
               {"share_of_copy", share_of_copy(summary, twin)}};
  }
  Json::Array comparisons;
  for (const Comparison& comparison : summary.comparisons)
    comparisons.push_back(comparison_json(comparison));
  json["paired_ratios"] = paired_ratios_json(summary);
  json["comparisons"] = std::move(comparisons);
  const Case& spec = summary.record->problem.spec;
  json["axes"] = Object{};
  for (const std::string& axis : spec.axes)
    json["axes"][axis] = record.at("problem").at("parameters").at(axis);
  json["best_configurations"] = configurations_json(summary);
  if (const Json* functions = record.find("functions")) {
    json["functions"] = *functions;
    json["counters"] = timings_json(summary.counters);
  }
  return json;
}

Json summary_head(const RunRecord& record) {
  return Object{{"format_version", format_version},
                {"device", encode(record.device)},
                {"settings", encode(record.settings)},
                {"labels", to_json(record.labels)}};
}

Json summary_json(const StoredRun& run) {
  Object cases;
  for (const CaseRecord& record : run.cases) {
    cases.emplace_back(record.name(), case_json(summarize_case(record, run.record.settings)));
  }
  Json json = summary_head(run.record);
  json["cases"] = std::move(cases);
  return json;
}

}  // namespace kernelproof
