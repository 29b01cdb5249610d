// Whether a case's record is one that the protocol can have left.
#include <algorithm>

#include "analysis/verify/audit.hpp"
#include "core/axes.hpp"
#include "core/round_order.hpp"
#include "core/text/text.hpp"
#include "reference/gates/gates.hpp"

namespace kernelproof {
namespace {

bool is_named_after_its_axes(const TwinRecord& twin) {
  if (!twin.variant.starts_with(twin.configuration_of + "-")) return false;
  std::vector<std::string> values;
  for (const auto& [axis, value] : twin.axes) values.push_back(axis + "=" + parameter_text(value));
  return std::ranges::is_permutation(
      values, split(twin.variant.substr(twin.configuration_of.size() + 1), ','));
}

class RecordCheck {
 public:
  RecordCheck(Audit& audit, const CaseRecord& record, const Settings& settings)
      : audit_(audit), record_(record), settings_(settings), file_(case_file_name(record.name())) {}

  void statuses() {
    const auto count = [&](Status status) {
      return std::ranges::count(record_.twins, status, &TwinRecord::status);
    };
    const Status implied = count(Status::fail) > 0 ? Status::fail : Status::pass;
    if (record_.status == Status::error ? count(Status::pass) > 0 : record_.status != implied) {
      problem(fmt::format("the case's status, {}, contradicts its twins'",
                          status_name(record_.status)));
    }
    if (record_.status != Status::pass) {
      audit_.result.findings.add(finding::recorded_failure, record_.name(), record_.reason);
    }
    for (const TwinRecord& twin : record_.twins) {
      if (!record_.has_gates()) {
        if (find_named(record_.functions, twin.name) == nullptr)
          problem(twin.name + " has no record as a function");
        continue;
      }
      if (!twin.configuration_of.empty() && !is_named_after_its_axes(twin))
        problem(fmt::format("{} is not named after the values of its axes", twin.name));
      if (twin.name != twin_name(twin.variant, twin.mode)) {
        problem(fmt::format("{} is not named after its variant and mode", twin.name));
      }
      if (find_named(record_.twins,
                     twin_name(twin.variant,
                               twin.mode == Mode::stream ? Mode::graph : Mode::stream)) == nullptr)
        problem(fmt::format("{} is listed without its twin", twin.name));
      if (twin.status == Status::pass) passed_twin(twin);
      if (twin.status != Status::fail) no_failed_gate(twin);
    }
    for (const auto& [twin, gates] : record_.gates) {
      if (find_named(record_.twins, twin) == nullptr)
        problem(fmt::format("it has gate results of {}, which it does not list", twin));
    }
    for (const auto& [path, hash] : record_.tensor_sha256) {
      const std::vector<std::string> parts = split(path, '/');  // "", fixture, twin, buffer
      if (parts.size() == 4 && record_.gates_of(parts[2], parts[1] == "0" ? 0 : 1).empty())
        problem(fmt::format("the tensor {} was stored, but the results of its gates are missing",
                            path));
    }
  }

  // The rounds also end when no twin is left.
  void round_count() {
    if (record_.processes > settings_.processes ||
        record_.round_count(settings_) % record_.processes != 0) {
      return problem(fmt::format("its {} processes do not fit its rounds and the {} of run.json",
                                 record_.processes, settings_.processes));
    }
    if (std::ranges::none_of(record_.twins, [&](const TwinRecord& twin) {
          return twin.status == Status::pass && record_.takes_rounds(twin.name);
        }))
      return;
    const int rounds = rounds_of_process();
    const bool has_precision = settings_.precision_percent > 0;
    const bool has_least_time = settings_.min_time_s > 0;
    const bool fits =
        record_.stopped_by == Stop::rounds
            ? (has_least_time ? rounds >= settings_.rounds : rounds == settings_.rounds) &&
                  !has_precision
        : record_.stopped_by == Stop::max_time
            ? settings_.max_time_s > 0 && rounds >= least_rounds &&
                  (has_precision || has_least_time || rounds < settings_.rounds)
            : has_precision && rounds >= settings_.rounds;
    if (!fits) {
      problem(fmt::format("it has {}, which the settings in run.json, with {}, cannot have given",
                          count_of(rounds, "round"), settings_.rounds));
    }
  }

  void samples() {
    std::vector<const Samples*> entered;  // In the order that the seed shuffles.
    std::size_t listed = 0;
    for (const TwinRecord& twin : record_.twins) {
      const Samples* samples = find_named(record_.samples, twin.name);
      listed += samples != nullptr ? 1 : 0;
      const bool has_entered = samples != nullptr && record_.takes_rounds(twin.name);
      if (has_entered) entered.push_back(samples);
      if (twin.status != Status::pass) continue;
      whole(twin.name, samples);
      if (has_entered) per_round("order of " + twin.name, samples->order.size());
    }
    if (listed != record_.samples.size()) problem("it has samples of a twin that it does not list");
    orders(entered);
    if (entered.empty() || !record_.has_gates()) return;
    whole(baseline::empty_sync, find_named(record_.baselines, baseline::empty_sync),
          metric::host_single);
    whole(baseline::copy, find_named(record_.baselines, baseline::copy));
    for (const Samples& steps : record_.steps) {
      for (const Series& step : steps.series) {
        // A step can be shorter than the device's clock resolves.
        if (std::ranges::all_of(step.values,
                                [](double time) { return std::isfinite(time) && time >= 0; }))
          continue;
        problem(
            fmt::format("step {} of {} has a negative or non-finite time", step.name, steps.name));
      }
    }
  }

 private:
  void problem(const std::string& message) { audit_.problem(file_, message); }

  int rounds_of_process() const {
    return std::max(record_.round_count(settings_) / record_.processes, 1);
  }

  void no_failed_gate(const TwinRecord& twin) {
    if (!record_.gates.contains(twin.name)) return;
    for (const auto& [fixture, gates] : record_.gates.at(twin.name)) {
      if (const GateRecord* failed = first_failure(gates)) {
        problem(fmt::format("{} {}, but its gate {} failed on fixture {}", twin.name,
                            twin.status == Status::pass ? "passes" : "is called unavailable",
                            failed->name, fixture));
      }
    }
  }

  void passed_twin(const TwinRecord& twin) {
    if (!twin.deterministic) {
      audit_.unchecked(fmt::format(
          "whether the twins of {} agree: it is declared non-deterministic", twin.variant));
    }
    const auto graph = record_.graphs.find(twin.name);
    if (twin.mode == Mode::graph && (graph == record_.graphs.end() || graph->second.nodes <= 0)) {
      problem(fmt::format("{} passes with an empty graph", twin.name));
    }
    for (int fixture = 0; fixture < fixture_count; ++fixture) {
      const std::vector<GateRecord>& gates = record_.gates_of(twin.name, fixture);
      for (const char* gate : {"guard_bytes", "inputs_unchanged"}) {
        if (find_named(gates, gate) != nullptr) continue;
        problem(
            fmt::format("{} has no result of the gate {} on fixture {}", twin.name, gate, fixture));
      }
    }
  }

  void per_round(const std::string& what, std::size_t values) {
    if (std::cmp_equal(values, record_.round_count(settings_))) return;
    problem(fmt::format("{} has {} rounds, not {}", what, values, record_.round_count(settings_)));
  }

  // With every metric that a case of this kind always has, or with the only one.
  void whole(const std::string& name, const Samples* samples, std::string_view only = "") {
    if (samples == nullptr) return problem(name + " has no samples");
    for (const Metric& metric : metrics) {
      if ((only.empty() ? record_.requires_metric(metric) : only == metric.name) &&
          find_named(samples->series, metric.name) == nullptr)
        problem(fmt::format("{} has no {}", name, metric.name));
    }
    for (const Series& series : samples->series) {
      if (record_.takes_rounds(name)) {
        per_round(fmt::format("{} of {}", series.name, name), series.values.size());
      } else if (const FunctionRecord& function = *find_named(record_.functions, name);
                 std::ssize(series.values) !=
                 std::int64_t{record_.processes} *
                     (function.reports_aggregates_only ? 1 : function.repetitions)) {
        problem(
            fmt::format("{} of {} does not have a value for each repetition", series.name, name));
      }
      audit_.check_values(file_, name, series);
    }
  }

  // Each process has the same orders. A twin that failed during the rounds has those up to then.
  void orders(const std::vector<const Samples*>& entered) {
    for (std::size_t round = 0;; ++round) {
      const std::vector<int> order =
          round_order(settings_.seed, record_.name(), static_cast<int>(round) % rounds_of_process(),
                      static_cast<int>(entered.size()));
      bool any = false;
      for (int place = 0; place < std::ssize(order); ++place) {
        const Samples& samples = *entered[order[place]];
        if (round >= samples.order.size()) continue;
        any = true;
        if (samples.order[round] == place) continue;
        return problem(
            fmt::format("round {} has {} in place {}, but the seed's order puts it in place {}",
                        round, samples.name, samples.order[round], place));
      }
      if (!any) return;
    }
  }

  Audit& audit_;
  const CaseRecord& record_;
  const Settings& settings_;
  std::string file_;
};

}  // namespace

void audit_case_record(Audit& audit, const CaseRecord& record, const Settings& settings) {
  RecordCheck check(audit, record, settings);
  check.statuses();
  check.round_count();
  check.samples();
}

}  // namespace kernelproof
