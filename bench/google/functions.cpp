#include "bench/google/functions.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <set>

#include "bench/devices/backends.hpp"
#include "bench/devices/cpu/conditions.hpp"
#include "bench/google/callers.hpp"
#include "core/round_order.hpp"
#include "core/statistics.hpp"
#include "core/text/text.hpp"
#include "store/run/case_file.hpp"

namespace kernelproof {
namespace {

constexpr double usual_turn_s = 0.01;

struct ListedFunction {
  std::string name;  // With " #2" for the second of a name, as where a result file is read.
  std::string given_name;
  std::size_t use = 0;
};

std::vector<ListedFunction> list_functions() {
  set_google_flags({"--benchmark_list_tests=true"});
  const std::string listing = run_google_benchmarks(program_filter).listing;
  set_google_flags();
  std::vector<ListedFunction> functions;
  std::map<std::string, std::size_t> uses;
  for (const std::string& name : split(listing, '\n')) {
    if (name.empty()) continue;
    const std::size_t use = uses[name]++;
    functions.push_back(
        {printable(name) + (use > 0 ? fmt::format(" #{}", use + 1) : ""), name, use});
  }
  return functions;
}

std::string min_time_flag(const Settings& settings) {
  const double seconds =
      settings.min_time_s > 0 ? settings.min_time_s / settings.rounds : usual_turn_s;
  if (!is_google_benchmark_1_8<>) return fmt::format("--benchmark_min_time={}", seconds);
  return settings.batch > 0 ? fmt::format("--benchmark_min_time={}x", settings.batch)
                            : fmt::format("--benchmark_min_time={}s", seconds);
}

// All functions of its name have run.
std::vector<GoogleRun> own_runs(std::vector<GoogleRun> runs, std::size_t use) {
  std::set<std::pair<std::int64_t, std::int64_t>> instances;
  const auto instance = [](const GoogleRun& run) {
    return std::pair{run.family_index, run.per_family_instance_index};
  };
  for (const GoogleRun& run : runs) instances.insert(instance(run));
  if (use >= instances.size()) throw InputError("Google Benchmark did not run it");
  const auto own = *std::next(instances.begin(), static_cast<std::ptrdiff_t>(use));
  std::erase_if(runs, [&](const GoogleRun& run) { return instance(run) != own; });
  return runs;
}

bool has_repetitions(const std::vector<GoogleRun>& runs) {
  return std::ranges::count(runs, GoogleRun::RT_Iteration, &GoogleRun::run_type) > 0;
}

bool sets_own_length(const benchmark::BenchmarkName& name) {
  return !name.iterations.empty() || !name.min_time.empty();
}

// A memory manager's two main figures stand beside the counters in a row, and are kept as such.
template <class Run>
std::map<std::string, double> counters_of(const Run& run) {
  std::map<std::string, double> values;
  for (const auto& [name, counter] : run.counters) values[printable(name)] = counter.value;
  const benchmark::MemoryManager::Result* memory = nullptr;
  if constexpr (std::is_pointer_v<decltype(run.memory_result)>) {
    memory = run.memory_result;
  } else if (run.memory_result.memory_iterations > 0) {
    memory = &run.memory_result;
  }
  if (memory == nullptr) return values;
  values["allocs_per_iter"] = run.allocs_per_iter;
  values["max_bytes_used"] = static_cast<double>(memory->max_bytes_used);
  return values;
}

void describe_function(FunctionRecord& function, const GoogleRun& run) {
  function.time_unit = benchmark::GetTimeUnitString(run.time_unit);
  function.label = printable(run.report_label);
  function.threads = static_cast<int>(run.threads);
  function.repetitions = static_cast<int>(run.repetitions);
  for (const auto& [given_name, counter] : run.counters) {
    const std::string name = printable(given_name);
    if (name.empty() || !function.counter_flags.emplace(name, counter.flags).second) continue;
    if (counter.oneK == benchmark::Counter::kIs1024) function.byte_counters.push_back(name);
  }
}

// The median of each. A counter need not be set in every round.
void append_medians(Samples& samples, const std::map<std::string, std::vector<double>>& values,
                    std::size_t place) {
  for (const auto& [name, value] : values) find_or_add(samples.series, name);
  for (Series& series : samples.series) {
    series.values.resize(place, NAN);
    series.values.push_back(values.contains(series.name) ? quantiles(values.at(series.name)).median
                                                         : NAN);
  }
}

}  // namespace

std::optional<Workload> functions_workload() {
  Workload workload;
  for (const ListedFunction& function : list_functions())
    workload.variants.push_back({function.name, "cpu"});
  if (workload.variants.empty()) return std::nullopt;
  Problem& problem = workload.problem;
  problem.name = "google-benchmark";
  problem.summary = "The program's Google Benchmark functions, which are not checked";
  problem.quick_sizes = {""};
  problem.has_reference = false;
  problem.parse = FunctionsCase();
  return workload;
}

FunctionRounds::FunctionRounds(const PlannedCase& planned, Settings settings,
                               const Precedent& precedent, RunFolder folder, Observer& observer)
    : settings_(std::move(settings)),
      folder_(std::move(folder)),
      observer_(observer),
      record_(
          declare_case(planned, settings_, probe_backend("cpu", settings_.threads).devices.at(0))) {
  for (const ListedFunction& listed : list_functions()) {
    uses_[listed.name] = listed.use;
    facts_[listed.name].given_name = listed.given_name;
  }
  if (settings_.batch > 0 && !is_google_benchmark_1_8<>)
    record_.notes.emplace_back("before version 1.8, Google Benchmark takes no count of iterations");
  for (TwinRecord& twin : record_.twins) {
    FunctionRecord& function = *find_named(record_.functions, twin.name);
    const std::string& given_name = facts_.at(twin.name).given_name;
    if (uses_.at(twin.name) > 0) function.shared_name = printable(given_name);
    if (precedent.breakdowns.contains(twin.name)) {
      twin.status = Status::fail;
      twin.reason = precedent.breakdowns.at(twin.name);
    }
    // It takes two repetitions to show whether a function hides them behind their aggregates.
    const bool may_run_once = given_name.find("/iterations:") != std::string::npos ||
                              given_name.find("/min_time:") != std::string::npos;
    const std::vector<GoogleRun> runs =
        take_turn(twin, may_run_once ? "running" : "warming up",
                  std::min(settings_.repetitions, may_run_once ? INT_MAX : 2));
    if (runs.empty()) continue;
    record_.samples.push_back({twin.name});
    function.runs_once = sets_own_length(runs[0].run_name);
    for (const GoogleRun& run : runs) {
      if (function.runs_once) add_sample(twin.name, {run});
    }
  }
  first_turns_.clear();
}

std::vector<GoogleRun> FunctionRounds::take_turn(TwinRecord& twin, const std::string& activity,
                                                 int repetitions) {
  if (twin.status != Status::pass) return {};
  FunctionRecord& function = *find_named(record_.functions, twin.name);
  FunctionFacts& facts = facts_.at(twin.name);
  observer_.doing(twin.name, activity);
  set_google_flags(
      {min_time_flag(settings_), fmt::format("--benchmark_repetitions={}", repetitions)});
  std::vector<GoogleRun> runs;
  try {
    const auto known = first_turns_.find(facts.given_name);
    const GoogleReports reports = known != first_turns_.end()
                                      ? known->second
                                      : run_google_benchmarks(exact_regex(facts.given_name));
    if (record_.rounds == 0) first_turns_[facts.given_name] = reports;
    runs = own_runs(reports.reported, uses_.at(twin.name));
    function.reports_aggregates_only |= !has_repetitions(runs);
    function.displays_aggregates_only |=
        !has_repetitions(own_runs(reports.displayed, uses_.at(twin.name)));
  } catch (const std::exception& error) {
    twin.status = Status::fail;
    twin.reason = printable(fmt::format("{}: {}", activity, error.what()));
    observer_.twin_failed(twin);
    return {};
  }
  facts.take(runs);
  // Its repetitions, or their median if it reports nothing else.
  std::erase_if(runs, [has_each = has_repetitions(runs)](const GoogleRun& run) {
    return run.run_type != GoogleRun::RT_Iteration && (has_each || run.aggregate_name != "median");
  });
  for (const GoogleRun& run : runs) {
    describe_function(function, run);
    if (const auto skip = skip_of(run)) {
      twin.status = skip->second ? Status::fail : Status::unavailable;
      twin.reason = printable(skip->first);
      function.is_error = skip->second;
      return {};
    }
  }
  return runs;
}

void FunctionRounds::add_sample(const std::string& name, const std::vector<GoogleRun>& runs) {
  std::map<std::string, std::vector<double>> times;
  std::map<std::string, std::vector<double>> counters;
  for (const GoogleRun& run : runs) {
    const double unit_us = 1e6 / benchmark::GetTimeUnitMultiplier(run.time_unit);
    times[metric::real_time].push_back(run.GetAdjustedRealTime() * unit_us);
    times[metric::cpu_time].push_back(run.GetAdjustedCPUTime() * unit_us);
    times[metric::iterations].push_back(static_cast<double>(run.iterations));
    for (const auto& [counter, value] : counters_of(run)) counters[counter].push_back(value);
  }
  Samples& samples = *find_named(record_.samples, name);
  const std::size_t place = samples.series.empty() ? 0 : samples.series[0].values.size();
  append_medians(samples, times, place);
  if (!counters.empty() || find_named(record_.counters, name) != nullptr)
    append_medians(find_or_add(record_.counters, name), counters, place);
}

std::vector<RoundTimes> FunctionRounds::round() {
  const int round = record_.rounds++;
  std::vector<Samples*> entered;
  for (Samples& samples : record_.samples) {
    if (record_.takes_rounds(samples.name)) entered.push_back(&samples);
  }
  std::vector<RoundTimes> times;
  int place = 0;
  for (const int index :
       round_order(settings_.seed, record_.name(), round, static_cast<int>(entered.size()))) {
    Samples& samples = *entered[index];
    const std::vector<GoogleRun> runs =
        take_turn(*find_named(record_.twins, samples.name), fmt::format("round {}", round), 1);
    if (!runs.empty()) {
      samples.order.push_back(place);
      add_sample(samples.name, runs);
      const double real_us = find_named(samples.series, metric::real_time)->values.back();
      times.push_back({samples.name, real_us, real_us});
    }
    ++place;
  }
  WorkerPool this_thread({}, 1);
  for (const auto& [name, value] : cpu_conditions(this_thread, false))
    find_or_add(record_.conditions, name).values.push_back(value);
  return times;
}

void FunctionRounds::finish(Stop stopped_by) {
  record_.stopped_by = stopped_by;
  record_.conclude();
  observer_.doing("", "computing the statistics");
  add_aggregates(record_, facts_, settings_.repetitions);
  observer_.doing("", "storing the case");
  write_case_file(folder_.case_path(record_.name()), record_);
}

}  // namespace kernelproof
