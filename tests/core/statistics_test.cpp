#include "core/statistics.hpp"

#include <cmath>
#include <numbers>

#include "tests/support/test.hpp"

namespace kernelproof::test {

TEST_CASE("the mean and the sample deviation are NaN for too few values") {
  CHECK(mean_of({1, 2, 6}) == 3);
  CHECK(std::abs(deviation_of({1, 2, 6}) - std::sqrt(7.0)) < 1e-14);
  CHECK(std::abs(deviation_of({1e9 + 1, 1e9 + 2, 1e9 + 3}) - 1) < 1e-14);
  CHECK(std::isnan(mean_of({})));
  CHECK(std::isnan(deviation_of({1})));
}

TEST_CASE("the tails are upper ones and agree with their closed forms") {
  CHECK(std::abs(normal_tail(2) - std::erfc(2 / std::numbers::sqrt2) / 2) < 1e-15);
  CHECK(std::abs(student_tail(1, 1) - 0.25) < 1e-15);
  CHECK(std::abs(student_tail(4, 2) - (1 - 4 / std::sqrt(18.0)) / 2) < 1e-15);
  CHECK(std::abs(student_tail(student_quantile(1e-6, 17), 17) - 1e-6) < 1e-18);
  CHECK(student_tail(INFINITY, 5) == 0);  // Differences that are all the same have no error.
}

TEST_CASE("a median has an interval from six values on") {
  CHECK(!median_interval({1, 2, 3, 4, 5}));
  const Interval interval = median_interval({6, 2, 3, 4, 5, 1}).value();
  CHECK(interval.low == 1);
  CHECK(interval.high == 6);
  CHECK(std::abs(interval.confidence - 62.0 / 64) < 1e-15);
}

}  // namespace kernelproof::test
