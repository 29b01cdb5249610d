#include "analysis/history/history.hpp"

#include "analysis/history/shifts.hpp"
#include "analysis/views/views.hpp"
#include "tests/support/noise.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

std::vector<Shift> shifts_in(std::vector<double> times) {
  for (double& time : times) time = std::log(time);
  return find_shifts(times, std::log(1.05), 0.002);
}

struct Nights {
  int count = 12;
  double machine_noise = 0;  // It reaches both variants, and no yardstick.
  std::function<void(int night, std::vector<double>& base, std::vector<double>& other)> change;
};

// Night n has the commit "c0de<n>". The variant `other` is held against `base`.
History history_over(Random& random, const Nights& nights, const Policy& policy = {}) {
  std::vector<Timings> runs;
  for (int night = 0; night < nights.count; ++night) {
    const double speed = std::exp(nights.machine_noise * gaussian(random));
    std::vector<double> base = noisy(random, 21, 100 * speed * (1 + 0.01 * gaussian(random)));
    std::vector<double> other = noisy(random, 21, 50 * speed * (1 + 0.01 * gaussian(random)));
    if (nights.change) nights.change(night, base, other);
    StoredRun run{{.commit = fmt::format("c0de{:03}", night)}};
    CaseRecord& record = run.cases.emplace_back();
    record.problem.spec.name = "case";
    record.twins = {{"base_graph", "base", Mode::graph}, {"other_graph", "other", Mode::graph}};
    record.samples = {{"base_graph", {{metric::device_single, base}}},
                      {"other_graph", {{metric::device_single, other}}}};
    runs.push_back(timings_of(run, ""));
    runs.back().path = fmt::format("night-{}", night);
  }
  return history_of(runs, {.policy = policy});
}

void scale_by(std::vector<double>& times, double factor) {
  for (double& time : times) time *= factor;
}

// Scales `other` by each night's factor.
Nights following(int count, const std::function<double(int)>& factor) {
  return {count, 0, [=](int night, auto&, auto& other) { scale_by(other, factor(night)); }};
}

bool alerts(const History& history) { return !findings_of(history, true).ok(); }

}  // namespace

TEST_CASE("a lasting shift is marked where it began and a spike or noise is not") {
  Random random(6);
  int false_marks = 0;
  int exact = 0;
  constexpr int trials = 200;
  for (int i = 0; i < trials; ++i) {
    std::vector<double> medians = noisy(random, 6 + random.below(40), 10);
    medians[random.below(medians.size())] *= 1.8;
    false_marks += shifts_in(medians).empty() ? 0 : 1;

    medians = noisy(random, 30, 10, 0.02);
    const std::size_t up = 3 + random.below(10);
    const std::size_t down = up + 4 + random.below(10);
    for (std::size_t run = up; run < down; ++run) medians[run] *= 1.3;
    const std::vector<Shift> shifts = shifts_in(medians);
    exact += shifts.size() == 2 && shifts[0].ends == up && shifts[1].begins == down ? 1 : 0;
  }
  CHECK(false_marks <= trials / 50);
  CHECK(exact >= trials * 95 / 100);
  CHECK(shifts_in({1, 1, 1, 1, 2, 2}).empty());
  CHECK(std::abs(shifts_in({1, 1, 1, 2, 2, 2}).at(0).size - std::log(2)) < 1e-12);
  CHECK(shifts_in({1, 1, 1, 1.04, 1.04, 1.04}).empty());
  CHECK(shifts_in({1, 1.01, 1, 0.99, 1.9, 1, 1.3, 1.31, 1.29, 1.3, 1.3, 1.29}).at(0).begins == 6);
}

TEST_CASE("a slow creep is one change, and two steps are two") {
  Random random(7);
  const double noise = GENERATE(0.0, 0.01, 0.03);
  int creeps = 0;
  int steps = 0;
  for (int i = 0; i < 40; ++i) {
    std::vector<double> times = noisy(random, 90, 10, noise);
    std::vector<double> stairs = times;
    const int first = static_cast<int>(random.below(30));
    for (int run = 0; run < 90; ++run) {
      times[run] *= std::pow(1.5, std::clamp((run - first) / 50.0, 0.0, 1.0));
      stairs[run] *= (run >= 30 ? 1.25 : 1) * (run >= 45 ? 1.25 : 1);
    }
    const std::vector<Shift> found = shifts_in(times);
    creeps += found.size() == 1 && found[0].ends > found[0].begins + 35 &&
                      std::abs(found[0].size - std::log(1.5)) < 0.06
                  ? 1
                  : 0;
    const std::vector<Shift> both = shifts_in(stairs);
    steps += both.size() == 2 && both[0].ends == 30 && both[1].begins == 45 ? 1 : 0;
  }
  CHECK(creeps >= 38);
  CHECK(steps >= 36);
}

TEST_CASE("the ratio to the variant beside it finds a step that the machine's noise hides") {
  Random random(8);
  const bool is_base = GENERATE(false, true);
  int found = 0;
  int alarms = 0;
  for (int i = 0; i < 100; ++i) {
    const int first = 4 + static_cast<int>(random.below(5));
    const History history =
        history_over(random, {12, 0.25, [&](int night, auto& base, auto& other) {
                                scale_by(is_base ? base : other, night >= first ? 1.3 : 1);
                              }});
    const BenchmarkHistory& own = history.benchmarks[is_base ? 0 : 1];
    found += own.state == HistoryState::slower && std::cmp_equal(main_shift(own)->ends, first) &&
                     std::abs(main_shift(own)->ratio - 1.3) < 0.05
                 ? 1
                 : 0;
    alarms += alerts(history_over(random, {12, 0.25})) ? 1 : 0;
  }
  CHECK(found >= 95);
  CHECK(alarms <= 3);
}

TEST_CASE("a variant that became faster does not make its neighbour slower") {
  Random random(9);
  const History history = history_over(random, {12, 0.02, [](int night, auto& base, auto&) {
                                                  scale_by(base, night >= 6 ? 0.7 : 1);
                                                }});
  CHECK(history.benchmarks[0].state == HistoryState::faster);
  CHECK(history.benchmarks[1].shifts.empty());
}

TEST_CASE("nights on which the cores lay far apart neither make a shift nor hide one") {
  Random random(13);
  const auto short_kernel = [&](std::string_view far_nights, std::size_t first_slow) {
    std::vector<Timings> runs(far_nights.size());
    for (std::size_t night = 0; night < runs.size(); ++night) {
      const bool is_far = far_nights[night] == 'x';
      const double level = 9 * (is_far ? 1.3 : 1) * (night >= first_slow ? 1.3 : 1);
      runs[night].benchmarks = {{.name = "a",
                                 .samples_us = noisy(random, 21, level),
                                 .yardsticks = {.barrier_us = {is_far ? 0.3 : 0.1}}}};
    }
    return history_of(runs, {});
  };
  for (const char* far_nights : {"......xxxxxx", "...xxxxxxxxx", "xx.....xxxxx"})
    CHECK(!alerts(short_kernel(far_nights, 99)));
  for (const char* far_nights : {"..........xx", "xxx.........", "..xx....xxx.", ".x.x.x.x.x.x"}) {
    const History history = short_kernel(far_nights, 6);
    REQUIRE(alerts(history));
    CHECK(main_shift(history.benchmarks[0])->begins == 6);
    CHECK(std::abs(main_shift(history.benchmarks[0])->ratio - 1.3) < 0.05);
  }
}

TEST_CASE("a tail that appears is a shift of the p90, and one that was always there is none") {
  Random random(10);
  int found = 0;
  int alarms = 0;
  for (int i = 0; i < 100; ++i) {
    const auto from = [&](int first) {
      return history_over(random, {12, 0.1, [&](int night, auto&, auto& other) {
                                     if (night >= first) add_tail(random, other);
                                   }});
    };
    const History history = from(6);
    const HistoryShift* shift = main_shift(history.benchmarks[1]);
    found += shift != nullptr && shift->is_of_tail && shift->ratio > 2.5 ? 1 : 0;
    alarms += alerts(from(0)) ? 1 : 0;
  }
  CHECK(found >= 85);
  CHECK(alarms <= 3);
}

TEST_CASE("a slowdown alerts from its third night until it is mended or accepted") {
  Random random(11);
  const auto step = [](int night) { return night >= 8 ? 1.3 : 1; };
  CHECK(history_over(random, following(10, step)).benchmarks[1].state == HistoryState::suspect);
  CHECK(!alerts(history_over(random, following(10, step))));
  CHECK(alerts(history_over(random, following(11, step))));
  for (const int count : {15, 16, 20}) {
    const History mended = history_over(
        random, following(count, [](int night) { return night >= 8 && night < 14 ? 1.3 : 1; }));
    CHECK(mended.benchmarks[1].state == HistoryState::recovered);
  }
  const auto accepting = [](const char* commit) {
    return Policy{.accepts = {{"", "*/other*", commit, "meant"}}};
  };
  CHECK(!alerts(history_over(random, following(14, step), accepting("C0DE008"))));
  CHECK(alerts(history_over(random, following(14, step), accepting("c0de007"))));
  CHECK(!alerts(history_over(random, following(14, step), {.thresholds = {{"", "case/*", 40}}})));
  const auto twice = [&](int night) { return step(night) * (night >= 14 ? 1.3 : 1); };
  CHECK(alerts(history_over(random, following(20, twice), accepting("c0de008"))));
  const Policy for_one_commit =
      accepting("c0de");  // It begins every commit, as if there were but one.
  CHECK(!alerts(history_over(random, following(14, step), for_one_commit)));
  CHECK(alerts(history_over(random, following(20, twice), for_one_commit)));
  const auto partly = [](int night) { return night < 10 ? 1 : night < 20 ? 3 : 1.3; };
  for (const int count : {21, 40}) CHECK(alerts(history_over(random, following(count, partly))));
  const auto after_outliers = [&](int night) { return night == 3 || night == 4 ? 5 : step(night); };
  CHECK(alerts(history_over(random, following(12, after_outliers))));
  const auto creep = [](int night) { return std::pow(1.01, night); };
  CHECK(!alerts(history_over(random, following(30, creep), accepting("c0de029"))));
  CHECK(alerts(history_over(random, following(45, creep), accepting("c0de029"))));
}

TEST_CASE("a long history fits on a screen, and opens with what is failing and what is new") {
  Random random(12);
  std::vector<Timings> runs(120);
  for (int night = 0; night < 120; ++night) {
    runs[night].path = fmt::format("nightly/{}", night);
    for (int i = 0; i < 60; ++i) {
      const double level = (i < 30 && night >= 10 + i) || (i == 40 && night >= 116) ? 13 : 10;
      if (i == 58 && night == 119) continue;
      runs[night].benchmarks.push_back(
          {fmt::format("b{}", i), Status::pass, "", noisy(random, 10, level)});
    }
  }
  runs[119].benchmarks.back() = {"b59", Status::fail, "it is wrong"};
  const std::vector<std::string> lines =
      split(as_text(history_view(history_of(runs, {}), false)), '\n');
  CHECK(lines.size() <= 30);
  CHECK(lines.at(0) == "After 120 runs: 1 failing, 31 slower, 1 gone, 27 steady.");
  CHECK_CONTAINS(lines.at(2), "since 119: it is wrong");
  CHECK_CONTAINS(lines.at(3), "slower since 116");
}

}  // namespace kernelproof::test
