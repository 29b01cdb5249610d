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

Timings from_json(const std::string& benchmarks, const std::string& metric = "") {
  const Scratch scratch;
  return read_timings(
      scratch.write("b.json", R"({"context": {}, "benchmarks": [)" + benchmarks + "]}"), metric);
}

}  // namespace

TEST_CASE("at most 1 unchanged suite in 100 alarms and 95 in 100 slowdowns are caught") {
  Random random(1);
  constexpr int suites = 300;
  int alarms = 0;
  int catches = 0;
  for (int i = 0; i < suites; ++i) {
    const std::vector<Timings> base = {suite(random, 50, 21)};
    alarms += compare_timings(base, {suite(random, 50, 21)}, {}).alarming() ? 1 : 0;
    catches += compare_timings(base, {suite(random, 50, 21, 1.1)}, {}).results[0].verdict ==
                       Change::regression
                   ? 1
                   : 0;
  }
  CHECK(alarms <= suites / 100);
  CHECK(catches >= suites * 95 / 100);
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
  CHECK(paired.count(Change::same) == 23);
  const Changes unpaired = compare_timings(base, now, {});
  CHECK(unpaired.results[0].verdict == Change::inconclusive);
  CHECK(unpaired.results[0].base_samples == 10);
}

TEST_CASE("the tests give the textbooks' p-values") {
  CHECK(std::abs(rank_test({1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}) - 2.0 / 252) < 1e-15);
  CHECK(std::abs(rank_test({1, 2, 5}, {3, 4, 6, 7}) - 8.0 / 35) < 1e-15);
  CHECK(rank_test(std::vector(30, 1.0), std::vector(30, 1.0)) == 1);
  CHECK(std::abs(paired_test({1, 2, 3, 4, 5}) - 0.0132356) < 1e-6);
  CHECK(std::abs(paired_test({1, 2, 3, 4, 5, 6}) - 0.0059335) < 1e-6);
  CHECK(paired_test(std::vector(10, 0.0)) == 1);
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
    pairs += paired_test(values) < 0.05 ? 1 : 0;
  }
  CHECK((ranks > 60 && ranks < 135));
  CHECK((pairs > 60 && pairs < 135));
}

TEST_CASE("too few samples are inconclusive and the number named is enough") {
  Random random(4);
  const auto first = [&](std::size_t samples) {
    return compare_timings({suite(random, 50, samples)}, {suite(random, 50, samples, 2)}, {})
        .results[0];
  };
  CHECK(first(7).verdict == Change::inconclusive);
  CHECK(first(7).samples_needed == 8);
  CHECK(first(8).verdict == Change::regression);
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

TEST_CASE("Google Benchmark's units are converted and its aggregates are no samples") {
  const Timings timings = from_json(R"(
    {"name": "a", "real_time": 1500, "time_unit": "ns", "rate": NaN},
    {"name": "own_mean", "real_time": 2, "time_unit": "ms"},
    {"name": "a", "real_time": 2.5, "time_unit": "us", "rate": -Infinity},
    {"name": "a_mean", "real_time": 2000}, {"name": "a_stddev", "real_time": 0},
    {"name": "a_BigO", "big_o": "N"}, {"name": "a_RMS", "rms": 0.1},
    {"name": "b_p99", "run_name": "b", "run_type": "aggregate", "real_time": 1},
    {"name": "c", "error_occurred": true, "error_message": "no GPU", "real_time": 0})");
  REQUIRE(timings.benchmarks.size() == 4);
  CHECK(timings.benchmarks[0].samples_us == std::vector{1.5, 2.5});
  CHECK(timings.benchmarks[1].samples_us == std::vector{2000.0});
  CHECK(timings.benchmarks[2].samples_us.empty());
  CHECK(timings.benchmarks[3].status == Status::fail);
  CHECK_CONTAINS(
      input_error([] { from_json(R"({"name": "a", "real_time": 1, "time_unit": "h"})"); }),
      "line 1");
  CHECK_CONTAINS(input_error([] { from_json(R"({"name": "a", "rate": 1})", "rate"); }),
                 "no time called rate");
  CHECK_CONTAINS(input_error([] { from_json(R"({"name": "a_mean", "run_type": "aggregate"})"); }),
                 "aggregates only");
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
