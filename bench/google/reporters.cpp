#include "bench/google/reporters.hpp"

#include <algorithm>
#include <memory>
#include <sstream>

#include "bench/google/aggregates.hpp"

namespace kernelproof {
namespace {

std::unique_ptr<benchmark::BenchmarkReporter> reporter_for(const GoogleStyle& style) {
  using Console = benchmark::ConsoleReporter;
  if (style.format == "json") return std::make_unique<benchmark::JSONReporter>();
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  if (style.format == "csv")
    return std::unique_ptr<benchmark::BenchmarkReporter>(new benchmark::CSVReporter);
#pragma GCC diagnostic pop
  return std::make_unique<Console>(static_cast<Console::OutputOptions>(
      (style.colour ? Console::OO_Color : 0) | (style.tabular ? Console::OO_Tabular : 0)));
}

template <class Run>
void mark_skipped(Run& run, const std::string& message, bool is_error) {
  if constexpr (is_google_benchmark_1_8<Run>) {
    run.skipped = static_cast<decltype(run.skipped)>(is_error ? 2 : 1);
    run.skip_message = message;
  } else {
    run.error_occurred = true;
    run.error_message = message;
  }
}

GoogleRun run_of(const GoogleRow& row, const GoogleStyle& style) {
  const FunctionRecord& function = row.benchmark;
  GoogleRun run;
  const AggregateRecord& values = row.values;
  run.run_name.function_name = function.shared_name.empty() ? function.name : function.shared_name;
  run.family_index = row.family;
  run.per_family_instance_index = function.instance;
  run.run_type = values.name.empty() ? GoogleRun::RT_Iteration : GoogleRun::RT_Aggregate;
  run.aggregate_name = values.name;
  run.report_label = function.label;
  run.threads = function.threads;
  run.repetitions = function.repetitions;
  run.repetition_index = row.repetition;
  run.iterations = row.iterations;
  for (const auto unit : {benchmark::kNanosecond, benchmark::kMicrosecond, benchmark::kMillisecond,
                          benchmark::kSecond}) {
    const std::string& wanted = style.time_unit.empty() ? function.time_unit : style.time_unit;
    if (wanted == benchmark::GetTimeUnitString(unit)) run.time_unit = unit;
  }
  if (values.is_share) run.aggregate_unit = benchmark::kPercentage;
  double scale = values.is_share ? 1 : static_cast<double>(row.iterations) / 1e6;
  if (!values.curve.empty()) {
    run.run_name.function_name = values.family;
    run.per_family_instance_index = run.iterations = 0;
    run.complexity = curve_named(values.curve);
    (values.is_share ? run.report_rms : run.report_big_o) = true;
    // The library prints a coefficient in its default unit, and multiplies even the error by one.
    if (!values.is_share && style.time_unit.empty()) run.time_unit = GoogleRun().time_unit;
    scale = values.is_share ? 1 / benchmark::GetTimeUnitMultiplier(run.time_unit) : 1e-6;
  }
  run.real_accumulated_time = values.real_us * scale;
  run.cpu_accumulated_time = values.cpu_us * scale;
  using benchmark::Counter;
  for (const auto& [name, value] : values.counters) {
    const auto flags = function.counter_flags.find(name);
    run.counters[name] = Counter(
        value,
        static_cast<Counter::Flags>(flags != function.counter_flags.end() ? flags->second : 0),
        std::ranges::count(function.byte_counters, name) > 0 ? Counter::kIs1024 : Counter::kIs1000);
  }
  if (row.skipped) mark_skipped(run, *row.skipped, function.is_error);
  return run;
}

}  // namespace

GoogleText google_text(const std::vector<GoogleRow>& rows, const GoogleStyle& style) {
  benchmark::BenchmarkReporter::Context context;
  context.name_field_width = 10;
  std::vector<GoogleRun> runs;
  for (const GoogleRow& row : rows) {
    const FunctionRecord& function = row.benchmark;
    const bool hides_repetitions =
        style.aggregates_only ||
        (style.is_file ? function.reports_aggregates_only : function.displays_aggregates_only);
    if (hides_repetitions && row.values.name.empty() && !row.skipped && function.repetitions > 1)
      continue;
    runs.push_back(run_of(row, style));
    context.name_field_width =
        std::max(context.name_field_width, runs.back().benchmark_name().size());
  }
  std::ostringstream out;
  std::ostringstream err;
  const auto reporter = reporter_for(style);
  reporter->SetOutputStream(&out);
  reporter->SetErrorStream(&err);
  reporter->ReportContext(context);
  reporter->ReportRuns(runs);
  reporter->Finalize();
  return {err.str(), out.str()};
}

void add_google_context(const std::map<std::string, std::string>& context) {
  for (const auto& [key, value] : context) benchmark::AddCustomContext(key, value);
}

}  // namespace kernelproof
