#include "bench/google/functions.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "bench/devices/backends.hpp"
#include "bench/google/library.hpp"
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
  std::string listing;
  set_google_flags({"--benchmark_list_tests=true"});
  run_google_benchmarks("all", &listing);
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

// Its message, and whether it is an error.
template <class Run>
std::optional<std::pair<std::string, bool>> skip_of(const Run& run) {
  if constexpr (is_google_benchmark_1_8<Run>) {
    constexpr int skipped_with_error = 2;
    if (run.skipped) return std::pair{run.skip_message, run.skipped == skipped_with_error};
  } else {
    if (run.error_occurred) return std::pair{run.error_message, true};
  }
  return std::nullopt;
}

// Its repetitions, or their median if it reports nothing else. All functions of its name have run.
std::vector<GoogleRun> own_runs(std::vector<GoogleRun> runs, std::size_t use) {
  std::set<std::pair<std::int64_t, std::int64_t>> instances;
  const auto instance = [](const GoogleRun& run) {
    return std::pair{run.family_index, run.per_family_instance_index};
  };
  for (const GoogleRun& run : runs) instances.insert(instance(run));
  if (use >= instances.size()) throw InputError("Google Benchmark did not run it");
  const auto own = *std::next(instances.begin(), static_cast<std::ptrdiff_t>(use));
  std::erase_if(runs, [&](const GoogleRun& run) { return instance(run) != own; });
  const bool has_each = std::ranges::count(runs, GoogleRun::RT_Iteration, &GoogleRun::run_type) > 0;
  std::erase_if(runs, [&](const GoogleRun& run) {
    return run.run_type != GoogleRun::RT_Iteration && (has_each || run.aggregate_name != "median");
  });
  return runs;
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

// A counter need not be set in every round.
void append_values(Samples& samples, const std::map<std::string, double>& values, int round) {
  for (const auto& [name, value] : values) find_or_add(samples.series, name);
  for (Series& series : samples.series) {
    series.values.resize(round, NAN);
    series.values.push_back(values.contains(series.name) ? values.at(series.name) : NAN);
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

FunctionRounds::FunctionRounds(const PlannedCase& planned, Settings settings, RunFolder folder,
                               Observer& observer)
    : settings_(std::move(settings)),
      folder_(std::move(folder)),
      observer_(observer),
      record_(
          declare_case(planned, settings_, probe_backend("cpu", settings_.threads).devices.at(0))) {
  for (const ListedFunction& function : list_functions())
    origins_[function.name] = {function.given_name, function.use};
  if (settings_.batch > 0 && !is_google_benchmark_1_8<>)
    record_.notes.emplace_back("before version 1.8, Google Benchmark takes no count of iterations");
  for (TwinRecord& twin : record_.twins) {
    if (take_turn(twin, "warming up")) record_.samples.push_back({twin.name});
  }
}

std::optional<FunctionRounds::Turn> FunctionRounds::take_turn(TwinRecord& twin,
                                                              const std::string& activity) {
  if (twin.status != Status::pass) return std::nullopt;
  FunctionRecord& function = *find_named(record_.functions, twin.name);
  const auto& [given_name, use] = origins_.at(twin.name);
  observer_.doing(twin.name, activity);
  set_google_flags({min_time_flag(settings_)});
  std::vector<GoogleRun> runs;
  try {
    runs = own_runs(run_google_benchmarks(exact_regex(given_name)), use);
  } catch (const std::exception& error) {
    twin.status = Status::fail;
    twin.reason = printable(fmt::format("{}: {}", activity, error.what()));
    observer_.twin_failed(twin);
    return std::nullopt;
  }
  std::map<std::string, std::vector<double>> times;
  std::map<std::string, std::vector<double>> counters;
  for (const GoogleRun& run : runs) {
    if (const auto skip = skip_of(run)) {
      twin.status = skip->second ? Status::fail : Status::unavailable;
      twin.reason = printable(skip->first);
      function.is_error = skip->second;
      return std::nullopt;
    }
    describe_function(function, run);
    const double unit_us = 1e6 / benchmark::GetTimeUnitMultiplier(run.time_unit);
    times[metric::real_time].push_back(run.GetAdjustedRealTime() * unit_us);
    times[metric::cpu_time].push_back(run.GetAdjustedCPUTime() * unit_us);
    times[metric::iterations].push_back(static_cast<double>(run.iterations));
    for (const auto& [name, counter] : run.counters)
      counters[printable(name)].push_back(counter.value);
  }
  Turn turn;
  for (const auto& [name, values] : times) turn.times[name] = quantiles(values).median;
  for (const auto& [name, values] : counters) turn.counters[name] = quantiles(values).median;
  return turn;
}

std::vector<RoundTimes> FunctionRounds::round() {
  const int round = record_.rounds++;
  std::vector<RoundTimes> times;
  int place = 0;
  for (const int index : round_order(settings_.seed, record_.name(), round,
                                     static_cast<int>(record_.samples.size()))) {
    Samples& samples = record_.samples[index];
    const auto turn =
        take_turn(*find_named(record_.twins, samples.name), fmt::format("round {}", round));
    if (turn) {
      samples.order.push_back(place);
      append_values(samples, turn->times, round);
      if (!turn->counters.empty() || find_named(record_.counters, samples.name) != nullptr)
        append_values(find_or_add(record_.counters, samples.name), turn->counters, round);
      const double real_us = turn->times.at(metric::real_time);
      times.push_back({samples.name, real_us, real_us});
    }
    ++place;
  }
  return times;
}

void FunctionRounds::finish(Stop stopped_by) {
  record_.stopped_by = stopped_by;
  record_.conclude();
  observer_.doing("", "storing the case");
  write_case_file(folder_.case_path(record_.name()), record_);
}

}  // namespace kernelproof
