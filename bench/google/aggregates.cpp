#include "bench/google/aggregates.hpp"

#include <algorithm>
#include <cmath>

#include "bench/google/rows.hpp"
#include "core/statistics.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

struct Curve {
  benchmark::BigO kind;
  std::string name;
  std::function<double(double n)> at;
};

const std::vector<Curve> known_curves = {
    {benchmark::o1, "1", [](double) { return 1.0; }},
    {benchmark::oLogN, "lgN", [](double n) { return std::log2(n); }},
    {benchmark::oN, "N", [](double n) { return n; }},
    {benchmark::oNLogN, "NlgN", [](double n) { return n * std::log2(n); }},
    {benchmark::oNSquared, "N^2", [](double n) { return n * n; }},
    {benchmark::oNCubed, "N^3", [](double n) { return n * n * n; }}};

struct CurveFit {
  double coefficient_us = 0;
  double error = 0;  // Its root mean square, over the mean time.
};

CurveFit fit_curve(const Curve& curve, const std::vector<double>& sizes,
                   const std::vector<double>& times_us) {
  double product = 0;
  double square = 0;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    product += times_us[i] * curve.at(sizes[i]);
    square += std::pow(curve.at(sizes[i]), 2);
  }
  std::vector<double> misses;
  misses.reserve(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i)
    misses.push_back(std::pow(times_us[i] - product / square * curve.at(sizes[i]), 2));
  return {product / square, std::sqrt(mean_of(misses)) / mean_of(times_us)};
}

// The repetitions of one family's functions.
struct Family {
  // As in the library, the CPU time chooses among the curves.
  void add_fit(FunctionRecord& last) const {
    if (sizes.size() < 2 || first->complexity == benchmark::oNone) return;
    std::vector<Curve> curves = known_curves;
    curves.push_back({benchmark::oLambda, "f(N)",
                      [&](double n) { return first->complexity_lambda(std::llround(n)); }});
    std::erase_if(curves, [&](const Curve& curve) {
      return first->complexity == benchmark::oAuto ? curve.kind == benchmark::oLambda
                                                   : curve.kind != first->complexity;
    });
    const Curve& best = *std::ranges::min_element(
        curves, {}, [&](const Curve& curve) { return fit_curve(curve, sizes, cpu_us).error; });
    const CurveFit real = fit_curve(best, sizes, real_us);
    const CurveFit cpu = fit_curve(best, sizes, cpu_us);
    benchmark::BenchmarkName name = first->run_name;
    name.args.clear();
    const std::string family = printable(name.str());
    last.aggregates.push_back(
        {"BigO", false, real.coefficient_us, cpu.coefficient_us, {}, best.name, family});
    last.aggregates.push_back({"RMS", true, real.error, cpu.error, {}, best.name, family});
  }

  const GoogleRun* first = nullptr;
  std::vector<double> sizes;
  std::vector<double> real_us;
  std::vector<double> cpu_us;
};

// A family's functions share one list of statistics. Without that, their names must do.
bool share_family(const FunctionFacts& one, const FunctionFacts& other) {
  if (one.repetition && other.repetition)
    return one.repetition->statistics == other.repetition->statistics;
  const auto shared_parts = [](benchmark::BenchmarkName name) {
    name.args = name.threads = "";
    return name.str();
  };
  return one.name && other.name && shared_parts(*one.name) == shared_parts(*other.name);
}

// For a function that hides its repetitions: each statistic's median over the turns.
std::vector<AggregateRecord> library_statistics(const std::vector<GoogleRun>& runs) {
  std::vector<AggregateRecord> found;
  std::map<std::string, std::vector<GoogleRow>> turns;
  for (const GoogleRun& run : runs) {
    const bool is_share = run.aggregate_unit == benchmark::kPercentage;
    const double scale = is_share ? 1 : 1e6 / static_cast<double>(run.iterations);
    find_or_add(found, printable(run.aggregate_name)).is_share = is_share;
    AggregateRecord& values = turns[printable(run.aggregate_name)].emplace_back().values = {
        .real_us = run.real_accumulated_time * scale, .cpu_us = run.cpu_accumulated_time * scale};
    for (const auto& [name, counter] : run.counters) values.counters[printable(name)] = counter;
  }
  for (AggregateRecord& each : found) {
    const bool is_share = each.is_share;
    each = aggregate_of(turns.at(each.name), each.name, false,
                        [](const std::vector<double>& values) { return quantiles(values).median; });
    each.is_share = is_share;
  }
  return found;
}

}  // namespace

void FunctionFacts::take(const std::vector<GoogleRun>& runs) {
  for (const GoogleRun& run : runs) {
    has_complexity |= run.report_big_o;
    if (run.report_big_o || run.report_rms) continue;
    name = run.run_name;
    if (run.run_type == GoogleRun::RT_Aggregate) {
      statistics.push_back(run);
    } else if (!skip_of(run)) {
      repetition = run;
    }
  }
}

void add_aggregates(CaseRecord& record, const std::map<std::string, FunctionFacts>& facts,
                    int repetitions) {
  Family family;
  FunctionRecord* last = nullptr;
  for (FunctionRecord& function : record.functions) {
    const FunctionFacts& own = facts.at(function.name);
    if (last != nullptr && share_family(facts.at(last->name), own)) {
      function.instance = last->instance + 1;
    } else if (last != nullptr) {
      std::exchange(family, {}).add_fit(*last);
    }
    last = &function;
    if (!record.passes(function.name)) continue;
    if (!own.repetition) {
      function.aggregates = library_statistics(own.statistics);
      if (own.has_complexity)
        record.notes.push_back(function.name +
                               " is in no row of Complexity, since ReportAggregatesOnly hides its "
                               "N; DisplayAggregatesOnly does not");
      continue;
    }
    const std::vector<GoogleRow> rows = repetition_rows(
        record, function.name, function.repetitions > 1 ? function.repetitions : repetitions);
    if (family.first == nullptr) family.first = &*own.repetition;
    for (const GoogleRow& row : rows) {
      family.sizes.push_back(static_cast<double>(own.repetition->complexity_n));
      family.real_us.push_back(row.values.real_us);
      family.cpu_us.push_back(row.values.cpu_us);
    }
    if (rows.size() < 2) continue;
    for (const auto& statistic : *own.repetition->statistics) {
      function.aggregates.push_back(aggregate_of(rows, printable(statistic.name_),
                                                 statistic.unit_ == benchmark::kPercentage,
                                                 statistic.compute_));
    }
  }
  if (last != nullptr) family.add_fit(*last);
}

benchmark::BigO curve_named(const std::string& name) {
  const Curve* known = find_named(known_curves, name);
  return known != nullptr ? known->kind : benchmark::oLambda;
}

}  // namespace kernelproof
