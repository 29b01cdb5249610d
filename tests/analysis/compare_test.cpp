#include "analysis/compare/compare.hpp"

#include <algorithm>

#include "analysis/compare/significance.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

// The first benchmark takes `first` times as long as it usually does.
Timings suite(Random& random, int benchmarks, std::size_t samples, double first = 1) {
  Timings timings;
  for (int i = 0; i < benchmarks; ++i) {
    timings.benchmarks.push_back(
        {std::to_string(i), Status::pass, "", noisy(random, samples, i == 0 ? 10 * first : 10)});
  }
  return timings;
}

// As a stored run, whose processes differ by 2%. `change` is given the first benchmark's times.
Timings stored_suite(Random& random, int processes,
                     const std::function<void(std::vector<double>&)>& change = {}) {
  StoredRun run;
  for (int i = 0; i < 8; ++i) {
    CaseRecord& record = run.cases.emplace_back();
    record.problem.spec.name = std::to_string(i);
    record.device.backend = "cpu";
    record.processes = processes;
    record.twins = {{"v_graph", "v", Mode::graph}};
    std::vector<double> times;
    for (const double level : noisy(random, processes, 100, 0.02))
      std::ranges::copy(noisy(random, 21, level), std::back_inserter(times));
    if (change && i == 0) change(times);
    record.samples = {{"v_graph", {{metric::device_single, times}}}};
    record.baselines = {
        {baseline::copy, {{metric::device_single, noisy(random, times.size(), 5)}}}};
  }
  return timings_of(run, "");
}

auto times_by(double factor) {
  return [factor](std::vector<double>& times) {
    for (double& time : times) time *= factor;
  };
}

BenchmarkChange first_change(const Timings& base, const Timings& now) {
  return compare_timings({base}, {now}, {}).results[0];
}

}  // namespace

TEST_CASE("what changed in a graph is said kernel by kernel") {
  const KernelLaunch norm = {"norm", {8, 1, 1}, {128, 1, 1}, 32, 0, 0, 1};
  const GraphRecord base = {.nodes = 2, .kernel_nodes = 1, .edges = 1, .kernels = {norm}};
  CHECK(graph_changes(base, base).empty());
  GraphRecord now = {.nodes = 3, .kernel_nodes = 2, .edges = 2, .kernels = {norm, {"cast"}}};
  now.kernels[0].grid = {4, 2, 1};
  using Phrases = std::vector<std::string>;
  CHECK(graph_changes(base, now) == Phrases{"1 kernel more (1 to 2)", "cast is new",
                                            "norm went from <<<8, 128>>> to <<<4x2, 128>>>"});
  CHECK(graph_changes(base, {.nodes = 2, .kernel_nodes = 1, .edges = 0}) ==
        Phrases{"1 edge fewer (1 to 0)"});
  CHECK(graph_changes({.nodes = 2, .kernel_nodes = 1}, base).empty());  // That run stored no more.
}

TEST_CASE("one process a side claims only a change that no two processes show by themselves") {
  Random random(1);
  const Timings base = stored_suite(random, 1);
  for (const double factor : {0.6, 1.2, 1.7})
    CHECK_CONTAINS(first_change(base, stored_suite(random, 1, times_by(factor))).reason,
                   "--processes");
  CHECK(first_change(base, stored_suite(random, 1, times_by(2))).verdict == Change::regression);
  CHECK(first_change(base, stored_suite(random, 1, times_by(0.5))).verdict == Change::improvement);
  const BenchmarkChange tailed = first_change(base, stored_suite(random, 1, [](auto& times) {
                                                for (std::size_t i = 0; i < times.size(); i += 4)
                                                  times[i] *= 4;
                                              }));
  CHECK(tailed.p90.verdict == Change::inconclusive);
}

TEST_CASE("six processes a side decide a fifth more time and a tail, and leave the rest alone") {
  Random random(11);
  const auto tail = [&](std::vector<double>& times) { add_tail(random, times); };
  std::array<int, 4> alarms{};
  for (int i = 0; i < 100; ++i) {
    const auto count = [&](int which, const Timings& base, const Timings& now) {
      const Changes changes = compare_timings({base}, {now}, {});
      REQUIRE(changes.results[0].base_samples == 6);
      alarms.at(which) += changes.alarming() ? 1 : 0;
    };
    const Timings base = stored_suite(random, 6);
    const Timings tailed = stored_suite(random, 6, tail);
    count(0, base, stored_suite(random, 6));
    count(1, tailed, stored_suite(random, 6, tail));
    count(2, base, stored_suite(random, 6, times_by(1.2)));
    count(3, base, tailed);
  }
  CHECK(alarms[0] + alarms[1] <= 2);
  CHECK(alarms[2] >= 98);
  CHECK(alarms[3] >= 88);
}

TEST_CASE("pairs find a tail in its p90 alone, and show the percentiles of the calls") {
  Random random(12);
  const auto runs = [&](bool has_tail) {
    std::vector<Timings> all;
    for (int pair = 0; pair < 8; ++pair) {
      all.push_back(suite(random, 8, 21));
      if (has_tail) add_tail(random, all.back().benchmarks[0].samples_us);
    }
    return all;
  };
  const CompareOptions options{.paired = true, .in_turns = true};
  int caught = 0;
  int alarms = 0;
  for (int i = 0; i < 100; ++i) {
    const BenchmarkChange found = compare_timings(runs(false), runs(true), options).results[0];
    caught += found.verdict == Change::regression && found.is_by_tail() ? 1 : 0;
    REQUIRE((found.now.p90 > 35 && found.now.median < 11));
    alarms += compare_timings(runs(true), runs(true), options).alarming() ? 1 : 0;
  }
  CHECK(caught >= 93);
  CHECK(alarms <= 2);
}

TEST_CASE("the interval of a p90 holds the true ratio, whatever the distribution") {
  Random random(13);
  int misses = 0;
  for (int i = 0; i < 1000; ++i) {
    std::array sides = {noisy(random, 90, 10), noisy(random, 150, 13)};
    for (std::vector<double>& times : sides) add_tail(random, times);
    const auto [low, high] = tail_interval(sides[0], sides[1], 0.1).value();
    misses += low <= 1.3 && 1.3 <= high ? 0 : 1;
  }
  CHECK((misses > 30 && misses < 120));
  const std::size_t needed = tail_samples_needed(0.001);
  CHECK(tail_interval(noisy(random, needed, 1), noisy(random, needed, 1), 0.001));
  CHECK(!tail_interval(noisy(random, needed - 5, 1), noisy(random, needed - 5, 1), 0.001));
}

TEST_CASE("processes are held against what their yardsticks say of the machine") {
  Random random(14);
  // The times of each process follow `speeds`, and so does the fixed arithmetic.
  const auto on_machine = [&](const std::vector<double>& speeds, double factor,
                              double barrier_us = 0.1) {
    Timings run = stored_suite(random, 6, times_by(factor));
    Timing& timing = run.benchmarks[0];
    timing.yardsticks.pace = noisy(random, 126, 15, 0.01);
    timing.yardsticks.barrier_us.assign(126, barrier_us);
    for (std::size_t round = 0; round < 126; ++round) {
      timing.samples_us[round] *= speeds[round / 21];
      timing.yardsticks.pace[round] *= speeds[round / 21];
    }
    return run;
  };
  const std::vector<double> steady(6, 1);
  const Timings base = on_machine(steady, 1);
  CHECK_CONTAINS(first_change(base, on_machine(std::vector(6, 1.4), 1)).reason,
                 "the machine itself");
  CHECK(first_change(base, on_machine(std::vector(6, 1.4), 1.6)).verdict == Change::regression);
  CHECK(first_change(base, on_machine(steady, 1.2)).verdict == Change::regression);
  CHECK_CONTAINS(first_change(base, on_machine(steady, 1.2, 0.7)).reason, "the machine itself");
  const BenchmarkChange restless = first_change(on_machine({1, 1.8, 1.2, 1, 1.5, 1.7}, 1),
                                                on_machine({1.6, 1, 1.1, 1.9, 1.3, 1.7}, 1.2));
  CHECK(restless.verdict == Change::regression);
  CHECK(std::abs(restless.median.estimate.ratio - 1.2) < 0.05);
}

TEST_CASE("pairs cancel a drift that hides a slowdown from an unpaired test") {
  Random random(2);
  std::vector<Timings> base;
  std::vector<Timings> now;
  for (int pair = 0; pair < 10; ++pair) {
    base.push_back(suite(random, 24, 21));
    now.push_back(suite(random, 24, 21, pair == 4 ? 2.2 : 1.15));
    for (Timings* run : {&base.back(), &now.back()}) {
      for (double& time : run->benchmarks[0].samples_us) time *= 1 + 0.1 * pair;
    }
  }
  const Changes paired = compare_timings(base, now, {.paired = true});
  CHECK(paired.results[0].verdict == Change::regression);
  CHECK(paired.count(Change::same) >= 22);
  const Changes unpaired = compare_timings(base, now, {});
  CHECK(unpaired.results[0].verdict == Change::inconclusive);
  CHECK(unpaired.results[0].base_samples == 10);
}

TEST_CASE("the tests give the textbooks' p-values") {
  CHECK(std::abs(rank_test({1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}) - 2.0 / 252) < 1e-15);
  CHECK(std::abs(rank_test({1, 2, 5}, {3, 4, 6, 7}) - 8.0 / 35) < 1e-15);
  CHECK(rank_test(std::vector(30, 1.0), std::vector(30, 1.0)) == 1);
  CHECK(std::abs(trimmed_mean({1, 2, 3, 4, 5}, 0).p_value() - 0.0132356) < 1e-6);
  CHECK(std::abs(trimmed_mean({1, 2, 3, 4, 5, 6}, 0).p_value() - 0.0059335) < 1e-6);
  CHECK(trimmed_mean(std::vector(10, 0.0), 1).p_value() == 1);
}

TEST_CASE("each test alarms as often as its level says") {
  Random random(3);
  const std::size_t size = GENERATE(10, 80);
  int ranks = 0;
  int pairs = 0;
  for (int i = 0; i < 2000; ++i) {
    std::vector<double> values = noisy(random, size, 1);
    ranks += rank_test(values, noisy(random, size, 1)) < 0.05 ? 1 : 0;
    for (double& value : values) value -= 1;
    pairs += trimmed_mean(values, size / 10).p_value() < 0.05 ? 1 : 0;
  }
  CHECK((ranks > 60 && ranks < 135));
  CHECK((pairs > 60 && pairs < 135));
}

TEST_CASE("with too few samples only twice the time is a regression") {
  Random random(4);
  const auto first = [&](std::size_t samples, double slowdown) {
    return compare_timings({suite(random, 50, samples)}, {suite(random, 50, samples, slowdown)}, {})
        .results[0];
  };
  CHECK(first(7, 1.7).verdict == Change::inconclusive);
  CHECK(first(7, 1.7).median.estimate.samples_needed == 9);
  CHECK(first(9, 1.7).verdict == Change::regression);
  CHECK(first(1, 2.4).verdict == Change::regression);
}

TEST_CASE("each kind of interval holds the true ratio as often as its level says") {
  Random random(7);
  std::array<int, 4> misses{};
  for (int i = 0; i < 1000; ++i) {
    std::vector<Timing> base(12);
    std::vector<Timing> now(12);
    std::array<Side, 2> sides;
    for (std::size_t run = 0; run < base.size(); ++run) {
      base[run].samples_us = noisy(random, 9, 10);
      now[run].samples_us = noisy(random, 9, 13);
      sides[0].runs.push_back(&base[run]);
      sides[1].runs.push_back(&now[run]);
    }
    const auto count = [&](int& missed, SampleKind kind) {
      const Estimate found =
          estimate_change(sides[0], sides[1], &Quantiles::median, kind, true, 0.1);
      missed += found.low <= 1.3 && 1.3 <= found.high ? 0 : 1;
    };
    count(misses[0], SampleKind::pair);
    count(misses[1], SampleKind::round);
    count(misses[3], SampleKind::run);
    base[0].moments = {10 + 0.01 * gaussian(random), 0.3, 900};
    count(misses[2], SampleKind::round);
  }
  for (const int missed : misses) CHECK((missed > 60 && missed < 140));
}

TEST_CASE("same needs its whole interval within the threshold") {
  Random random(8);
  const auto verdict = [&](double noise) {
    Timings run;
    run.benchmarks = {{"a", Status::pass, "", noisy(random, 21, 10, noise)}};
    return compare_timings({run}, {run}, {}).results[0].verdict;
  };
  CHECK(verdict(0.01) == Change::same);
  CHECK(verdict(0.2) == Change::inconclusive);
}

TEST_CASE("one pair of runs is no regression if the baseline or a tick explains it") {
  Random random(9);
  const auto change = [&](double slowdown, double of_copy, double tick_us) {
    Timings base = suite(random, 1, 21);
    Timings now = suite(random, 1, 21, slowdown);
    base.benchmarks[0].has_rounds = now.benchmarks[0].has_rounds = true;
    base.benchmarks[0].yardsticks.copy_us = {100};
    now.benchmarks[0].yardsticks.copy_us = {100 * of_copy};
    now.benchmarks[0].tick_us = tick_us;
    const BenchmarkChange found = compare_timings({base}, {now}, {}).results[0];
    return change_name(found.verdict) + " " + found.reason;
  };
  CHECK_CONTAINS(change(2, 1.9, 0), "inconclusive");
  CHECK_CONTAINS(change(2, 1.3, 0), "regression");
  CHECK_CONTAINS(change(1.3, 1, 2), "two ticks");
}

TEST_CASE("times with and without the CUDA blocker get a note") {
  Random random(10);
  Timings base = suite(random, 1, 21);
  base.benchmarks[0].blocked = true;
  Timings now = base;
  CHECK(compare_timings({base}, {now}, {}).notes.empty());
  now.benchmarks[0].blocked = false;
  CHECK_CONTAINS(list_text(compare_timings({base}, {now}, {}).notes), "without the CUDA blocker");
}

TEST_CASE("only a regression or a benchmark that failed or went missing alarms") {
  Random random(5);
  const Timings base = suite(random, 2, 21);
  const auto outcome = [&](const Timings& from, const Timings& to) {
    const Changes changes = compare_timings({from}, {to}, {});
    return change_name(changes.results.back().verdict) + (changes.alarming() ? "!" : "");
  };
  Timings other = base;
  for (double& time : other.benchmarks[1].samples_us) time /= 2;
  CHECK(outcome(base, other) == "improvement");
  CHECK(outcome(other, base) == "regression!");
  other.benchmarks[1].status = Status::fail;
  CHECK(outcome(base, other) == "failed!");
  other.benchmarks.pop_back();
  CHECK(outcome(base, other) == "missing!");
  CHECK(outcome(other, base) == "added");
  other.simulated = true;
  CHECK_CONTAINS(input_error([&] { outcome(other, other); }), "simulated");
}

}  // namespace kernelproof::test
