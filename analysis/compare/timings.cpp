#include "analysis/compare/timings.hpp"

#include <algorithm>
#include <set>

#include "analysis/compare/formats/result_file.hpp"
#include "analysis/summary/standings.hpp"
#include "core/context.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/flat/flat_run.hpp"

namespace kernelproof {
namespace {

// Not the device's index: the same GPU may be another number on another day.
Conditions device_conditions(const DeviceInfo& device) {
  Conditions conditions = {{"device", device.name}, {"backend", device.backend}};
  if (device.threads > 0) conditions["threads"] = std::to_string(device.threads);
  std::erase_if(conditions, [](const auto& entry) { return entry.second.empty(); });
  return conditions;
}

// The seed and the number of rounds change no call's cost.
Conditions run_conditions(const StoredRun& run) {
  const Settings& settings = run.record.settings;
  Conditions conditions = device_conditions(run.record.device);
  if (!settings.cache.empty()) conditions["cache"] = settings.cache;
  if (run.flat) return conditions;
  conditions["batch"] = settings.batch > 0 ? std::to_string(settings.batch) : "auto";
  conditions["input"] = settings.input.empty() ? "seeded" : to_json(settings.input).brief();
  return conditions;
}

Conditions case_conditions(const CaseRecord& record, bool flat) {
  Conditions conditions = device_conditions(record.device);
  if (!flat) conditions["revision"] = std::to_string(record.problem.revision);
  for (const auto& [name, value] :
       flat ? flat_size_parameters(record) : record.problem.spec.parameters) {
    if (const auto* whole = std::get_if<std::int64_t>(&value))
      conditions[name] = std::to_string(*whole);
  }
  return conditions;
}

void add_circumstances(Timing& timing, const CaseRecord& record, const TwinRecord& twin,
                       const std::string& metric) {
  const Metric& listed = metric_named(metric);
  if (listed.checked == Metric::end_of_batch) timing.batch = twin.batch;
  timing.tick_us = record.tick_us(metric) / std::max(timing.batch, 1);
  if (listed.clock == Metric::device && timing.batch == 0 && twin.unblocked_rounds >= 0)
    timing.blocked = 2 * twin.unblocked_rounds < std::ssize(timing.samples_us);
  if (const auto graph = record.graphs.find(twin_name(twin.variant, Mode::graph));
      graph != record.graphs.end())
    timing.graph = graph->second;
  timing.has_rounds = true;
  timing.processes = record.processes;
  timing.is_gpu_time =
      listed.clock != Metric::host && record.device.backend != "cpu" && !record.device.software;
}

Yardsticks yardsticks_of(const CaseRecord& record, const std::string& metric) {
  const auto values = [](const std::vector<Series>& all, const std::string& name) {
    const Series* series = find_named(all, name);
    return series != nullptr ? series->values : std::vector<double>{};
  };
  const Samples* copy = find_named(record.baselines, baseline::copy);
  Yardsticks found{copy != nullptr ? values(copy->series, metric) : std::vector<double>{},
                   values(record.conditions, condition::arithmetic),
                   values(record.conditions, condition::barrier)};
  for (const double clock : values(record.conditions, condition::sm_clock))
    found.pace.push_back(1 / clock);
  return found;
}

// It is chosen by names and not by times, so that it is the same from night to night.
void add_partner(Timing& timing, const CaseRecord& record, const TwinRecord& twin,
                 const std::string& versus, const std::string& metric) {
  std::string base = versus.empty() ? usual_base(record.twins) : versus;
  if (base.empty()) base = twin.improves_on;
  const TwinRecord* partner = nullptr;
  const auto is_base = [&](const TwinRecord& each) {
    return each.variant == base || each.family() == base;
  };
  for (const TwinRecord& other : record.twins) {
    if (other.mode == twin.mode && other.family() != twin.family() &&
        record.series_of(other.name, metric) != nullptr &&
        (partner == nullptr || (is_base(other) && !is_base(*partner))))
      partner = &other;
  }
  if (partner == nullptr) return;
  std::vector<double> ratios = record.series_of(partner->name, metric)->values;
  if (ratios.size() != timing.samples_us.size()) return;
  std::ranges::transform(timing.samples_us, ratios, ratios.begin(), std::divides());
  timing.partner = record.full_name(partner->name);
  timing.paired_ratio = quantiles(ratios).median;
}

// A Google Benchmark function's real time stands in for a single call's.
std::string function_metric(const std::string& wanted) {
  if (wanted == "cpu_time") return metric::cpu_time;
  const bool is_real =
      wanted == "real_time" || wanted == metric::device_single || wanted == metric::host_single;
  return is_real ? metric::real_time : wanted;
}

bool is_folder(const Path& path) {
  std::error_code ignored;
  return is_directory(path, ignored);
}

// A run's benchmark.json is covered by that run's manifest, and by its proofs.
Timings read_benchmark_file(const Path& path, const std::string& metric) {
  const RunFolder folder(absolute(path).parent_path());
  if (path.filename() != benchmark_name || !folder.is_started() ||
      !is_folder(folder.root() / "cases"))
    return read_result_file(path, metric);
  Timings of_run = timings_of(folder.read(metric::device_single), "");
  for (const std::string& file : unlike_manifest(folder.root(), {benchmark_name}))
    of_run.changed_files.push_back(file);
  if (!of_run.changed_files.empty()) return {.changed_files = of_run.changed_files};
  Timings timings = read_result_file(path, metric);
  timings.warnings = of_run.warnings;
  timings.commit = of_run.commit;
  for (Timing& timing : timings.benchmarks) {
    const Timing* own = find_named(of_run.benchmarks, timing.name);
    if (own == nullptr) continue;
    timing.proof = own->proof;
    timing.has_rounds = true;
    timing.processes = own->processes;
    timing.is_gpu_time = own->is_gpu_time;
    timing.yardsticks = own->yardsticks;
    timing.partner = timings.metric == "real_time" ? own->partner : "";
    timing.paired_ratio = own->paired_ratio;
    timing.blocked = own->blocked;
    timing.graph = own->graph;
    timing.tick_us = own->tick_us;
  }
  return timings;
}

}  // namespace

std::vector<TimeReading> Timing::readings(int parts) const {
  std::vector<TimeReading> all(parts);
  for (const auto& [values, member] :
       {std::pair{&samples_us, &TimeReading::time_us},
        std::pair{&yardsticks.copy_us, &TimeReading::copy_us},
        std::pair{&yardsticks.pace, &TimeReading::pace},
        std::pair{&yardsticks.barrier_us, &TimeReading::barrier_us}}) {
    for (std::size_t i = 0; std::vector<double> & part : parts_of(*values, parts))
      all[i++].*member = quantiles(std::move(part));
  }
  if (moments) all[0].time_us = spread();
  return all;
}

std::vector<std::string> differences(const Conditions& base, const Conditions& other) {
  std::vector<std::string> found;
  for (const auto& [key, value] : base) {
    if (!other.contains(key) || other.at(key) == value) continue;
    found.push_back(printable(fmt::format("{} {} against {}", key, value, other.at(key))));
  }
  return found;
}

std::string benchmarks_text(const std::vector<std::string>& names) {
  return names.size() > 3 ? count_of(std::ssize(names), "benchmark") : list_text(names);
}

std::string common_metric(const std::vector<std::string>& paths, const std::string& wanted) {
  const auto is_flat = [](const Path& path) {
    return is_folder(path) && classify_folder(path) != FolderKind::run;
  };
  return wanted.empty() && std::ranges::any_of(paths, is_flat) ? metric::host_single : wanted;
}

Timings timings_of(const StoredRun& run, const std::string& metric) {
  if (!run.changed_files.empty()) return {.changed_files = run.changed_files};
  const RunRecord& record = run.record;
  const bool only_functions =
      !run.cases.empty() && std::ranges::none_of(run.cases, &CaseRecord::has_gates);
  Timings timings{.metric = !metric.empty()  ? metric
                            : only_functions ? "real_time"
                                             : metric::device_single,
                  .started = record.started_utc,
                  .commit = record.commit.substr(0, 12) + (record.dirty ? "-dirty" : ""),
                  .labels = record.labels,
                  .simulated = record.device.simulated,
                  .is_unfinished = run.is_unfinished,
                  .conditions = run_conditions(run)};
  if (run.is_unfinished) timings.warnings.emplace_back("The run is unfinished");
  if (record.device.software)
    timings.warnings.emplace_back("It ran on a software device, so its times are not a GPU's");
  std::set<std::string> known;
  for (const CaseRecord& each : run.cases) {
    timings.simulated |= each.device.simulated;
    const std::string wanted = each.has_gates() ? timings.metric : function_metric(timings.metric);
    for (const TwinRecord& twin : each.twins) {
      timings.lacked_memory |= twin.lacked_memory;
      Timing& timing = timings.benchmarks.emplace_back(Timing{each.full_name(twin.name),
                                                              twin.status,
                                                              twin.reason,
                                                              {},
                                                              case_conditions(each, run.flat)});
      if (each.status == Status::error) timing = {timing.name, Status::fail, each.reason};

      const Samples* samples = find_named(each.samples, twin.name);
      if (timing.status != Status::pass || samples == nullptr) continue;
      for (const Series& series : samples->series) known.insert(series.name);
      if (const Series* series = find_named(samples->series, wanted)) {
        known.insert(timings.metric);
        timing.samples_us = series->values;
        if (!run.flat) timing.proof = proof_terms(each, twin);
        add_circumstances(timing, each, twin, timings.metric);
        timing.yardsticks = yardsticks_of(each, wanted);
        if (each.has_gates()) add_partner(timing, each, twin, record.settings.versus, wanted);
      } else {
        timing = {timing.name, Status::unavailable, "it has no " + timings.metric};
      }
    }
  }
  if (!known.empty() && !known.contains(timings.metric)) {
    throw InputError(
        fmt::format("it has no metric {}, but {}", timings.metric, fmt::join(known, ", ")));
  }
  return timings;
}

Timings read_timings(const Path& path, const std::string& metric) {
  // A metric that not every twin has may be a mistake, and its message lists those that there are.
  const std::string only = metric.empty() ? metric::device_single
                           : metric_named(metric).presence == Metric::always &&
                                   metric_named(metric).clock != Metric::google
                               ? metric
                               : "";
  const StoredRun run = is_folder(path) ? read_any_run(path, only) : StoredRun{};
  Timings timings = with_context(path.string(), [&] {
    return is_folder(path) ? timings_of(run, metric) : read_benchmark_file(path, metric);
  });
  timings.path = path;
  for (std::string& file : timings.changed_files)
    file = (is_folder(path) ? path : path.parent_path()) / file;
  for (Timing& timing : timings.benchmarks) {
    const auto is_time = [](double time) { return std::isfinite(time) && time >= 0; };
    const auto bad = std::ranges::find_if_not(timing.samples_us, is_time);
    if (timing.status == Status::pass && bad != timing.samples_us.end()) {
      timing = {timing.name, Status::fail, fmt::format("one of its times is {}", *bad)};
    } else if (timing.moments &&
               !(is_time(timing.moments->mean_us) && is_time(timing.moments->centre_us()))) {
      timing = {timing.name, Status::fail,
                fmt::format("its mean time is {}, and its median {}", timing.moments->mean_us,
                            timing.moments->median_us)};
    }
  }
  return timings;
}

}  // namespace kernelproof
