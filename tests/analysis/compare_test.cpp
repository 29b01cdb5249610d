#include "analysis/compare/compare.hpp"

#include <algorithm>
#include <numbers>

#include <kernelproof/random.hpp>

#include "analysis/compare/history.hpp"
#include "analysis/compare/significance.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

double gaussian(Random& random) {
  const auto unit = [&] { return (static_cast<double>(random.next() >> 11) + 0.5) * 0x1p-53; };
  const double radius = std::sqrt(-2 * std::log(unit()));
  return radius * std::cos(2 * std::numbers::pi * unit());
}

std::vector<double> noisy(Random& random, std::size_t count, double level, double noise = 0.03) {
  std::vector<double> values(count);
  for (double& value : values) value = level * (1 + noise * gaussian(random));
  return values;
}

// The first benchmark takes `first` times as long as it usually does.
Timings suite(Random& random, int benchmarks, std::size_t samples, double first = 1) {
  Timings timings;
  for (int i = 0; i < benchmarks; ++i) {
    timings.benchmarks.push_back(
        {std::to_string(i), Status::pass, "", noisy(random, samples, i == 0 ? 10 * first : 10)});
  }
  return timings;
}

// The same as a stored run, so that it gets all that a real one does.
Timings stored_suite(Random& random, double first = 1) {
  StoredRun run;
  for (Timing& timing : suite(random, 50, 21, first).benchmarks) {
    CaseRecord& record = run.cases.emplace_back();
    record.problem.spec.name = timing.name;
    record.twins = {{"v_graph", "v", Mode::graph}};
    record.samples = {{"v_graph", {{metric::device_single, timing.samples_us}}}};
    record.baselines = {{baseline::copy, {{metric::device_single, noisy(random, 21, 5)}}}};
  }
  return timings_of(run, "");
}

}  // namespace

// docs/reference/performance.md publishes these counts.
TEST_CASE("one stored run against another has the published rates of alarms and catches") {
  Random random(1);
  std::map<int, int> regressions;
  for (int i = 0; i < 300; ++i) {
    const Timings base = stored_suite(random);
    REQUIRE(base.benchmarks[0].has_rounds);
    regressions[0] += compare_timings({base}, {stored_suite(random)}, {}).alarming() ? 1 : 0;
    for (const int percent : {10, 15}) {
      const Changes changes =
          compare_timings({base}, {stored_suite(random, 1 + percent / 100.0)}, {});
      regressions[percent] += changes.results[0].verdict == Change::regression ? 1 : 0;
    }
  }
  CHECK(regressions[0] <= 3);
  CHECK(std::abs(regressions[10] - 188) <= 3);  // Another libm may move a suite or two.
  CHECK(std::abs(regressions[15] - 293) <= 3);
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
  CHECK(std::abs(trimmed_mean({1, 2, 3, 4, 5}).p_value() - 0.0132356) < 1e-6);
  CHECK(std::abs(trimmed_mean({1, 2, 3, 4, 5, 6}).p_value() - 0.0059335) < 1e-6);
  CHECK(trimmed_mean(std::vector(10, 0.0)).p_value() == 1);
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
    pairs += trimmed_mean(values).p_value() < 0.05 ? 1 : 0;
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
  CHECK(first(7, 1.7).estimate.samples_needed == 8);
  CHECK(first(8, 1.7).verdict == Change::regression);
  CHECK(first(1, 2.4).verdict == Change::regression);
}

TEST_CASE("each kind of interval holds the true ratio as often as its level says") {
  Random random(7);
  std::array<int, 3> misses{};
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
      const Estimate found = estimate_change(sides[0], sides[1], kind, true, 0.1);
      missed += found.low <= 1.3 && 1.3 <= found.high ? 0 : 1;
    };
    count(misses[0], SampleKind::pair);
    count(misses[1], SampleKind::round);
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
    base.benchmarks[0].yardstick = {0.99, 1, 1.01};
    now.benchmarks[0].yardstick = {0.99 * of_copy, of_copy, 1.01 * of_copy};
    now.benchmarks[0].tick_us = tick_us;
    const BenchmarkChange found = compare_timings({base}, {now}, {}).results[0];
    return change_name(found.verdict) + " " + found.reason;
  };
  CHECK_CONTAINS(change(1.3, 1, 0), "regression");
  CHECK_CONTAINS(change(1.3, 1.3, 0), "inconclusive the machine itself");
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

TEST_CASE("a lasting shift is marked where it began and a spike or noise is not") {
  Random random(6);
  int false_marks = 0;
  int exact = 0;
  constexpr int trials = 200;
  for (int i = 0; i < trials; ++i) {
    std::vector<double> medians = noisy(random, 6 + random.below(40), 10);
    medians[random.below(medians.size())] *= 1.8;
    false_marks += find_shifts(medians, 5).empty() ? 0 : 1;

    medians = noisy(random, 30, 10, 0.02);
    const std::size_t up = 3 + random.below(10);
    const std::size_t down = up + 4 + random.below(10);
    for (std::size_t run = up; run < down; ++run) medians[run] *= 1.3;
    const std::vector<Shift> shifts = find_shifts(medians, 5);
    exact += shifts.size() == 2 && shifts[0].begins == up && shifts[1].begins == down ? 1 : 0;
  }
  CHECK(false_marks <= trials / 50);
  CHECK(exact >= trials * 95 / 100);
  CHECK(find_shifts(std::vector{1.0, 1.0, 1.0, 1.0, 2.0, 2.0}, 5).empty());
  CHECK(find_shifts(std::vector{1.0, 1.0, 1.0, 2.0, 2.0, 2.0}, 5).at(0).ratio == 2);
  CHECK(find_shifts(std::vector{1.0, 1.0, 1.0, 1.04, 1.04, 1.04}, 5).empty());
}

}  // namespace kernelproof::test
