// ErrorTally. Vectors take the elements that pass, and the others are looked at one by one.
// Highway compiles this file once per instruction set.
#include "reference/gates/tally.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtype.hpp"
#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/gates/tally.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include "core/vectors/doubles.hpp"

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {

PassingRun sum_passing(std::span<const double> values, std::span<const double> expected,
                       Tolerance tolerance, const FloatFormat* narrow) {
  Wide squares = all(0), sizes = all(0), steps = all(0), fourths = all(0), largest = all(0),
       used = all(0);
  auto passes = hn::Eq(squares, squares);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Abs(place.load(expected.data()));
    const Wide error = hn::Abs(hn::Sub(place.load(values.data()), place.load(expected.data())));
    const Wide allowed = hn::Add(all(tolerance.absolute), hn::Mul(all(tolerance.relative), size));
    passes = hn::And(passes, hn::And(hn::Le(error, allowed), hn::Lt(error, all(INFINITY))));
    squares = hn::MulAdd(error, error, squares);
    sizes = hn::MulAdd(size, size, sizes);
    largest = hn::Max(largest, error);
    used = hn::Max(used, hn::IfThenElseZero(hn::Gt(error, all(0)), hn::Div(error, allowed)));
  });
  double unit = 0;
  if (narrow != nullptr) {
    const Wide least = all(std::ldexp(1.0, narrow->least_exponent));
    for_each_vector(values.size(), [&](auto place) HWY_ATTR {
      const Wide start = hn::IfThenElseZero(
          hn::FirstN(f64, place.count), hn::Max(binade_start(place.load(expected.data())), least));
      const Wide square = hn::Mul(start, start);
      steps = hn::Add(steps, square);
      fourths = hn::MulAdd(square, square, fourths);
    });
    unit = std::ldexp(1.0 / 12, -2 * narrow->fraction_bits);
  }
  return {hn::AllTrue(f64, passes),
          sum_of_lanes(squares),
          sum_of_lanes(sizes),
          unit * sum_of_lanes(steps),
          unit * unit * sum_of_lanes(fourths),
          max_of_lanes(largest),
          max_of_lanes(used)};
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {
namespace {

// The mean square of the error that rounding a value of this size to a 16-bit float gives.
double rounding_square(DType dtype, double value) {
  const FloatFormat format = float_format(dtype);
  const int power = std::max(std::ilogb(value), format.least_exponent);
  return std::ldexp(1.0 / 12, 2 * (power - format.fraction_bits));
}

}  // namespace

HWY_EXPORT(sum_passing);

ErrorTally::ErrorTally(std::string buffer, Shape shape, Tolerance tolerance)
    : buffer_(std::move(buffer)), shape_(std::move(shape)), tolerance_(tolerance) {}

ErrorTally::ErrorTally(const Buffer& buffer, Tolerance tolerance)
    : buffer_(buffer.name),
      shape_(buffer.shape),
      tolerance_(tolerance),
      dtype_(buffer.dtype),
      is_narrow_(is_float(dtype_) && dtype_bytes(dtype_) <= 2) {}

void ErrorTally::add(std::int64_t index, double value, double expected) {
  ++count_;
  const bool finite = std::isfinite(value) && std::isfinite(expected);
  if (finite) {
    squares_ += (value - expected) * (value - expected);
    expected_squares_ += expected * expected;
  }
  if (finite && is_narrow_) {
    const double rounding = rounding_square(dtype_, expected);
    rounding_squares_ += rounding;
    rounding_fourths_ += rounding * rounding;
  }
  if (value == expected) return;
  const double error =
      finite ? std::abs(value - expected) : std::numeric_limits<double>::infinity();
  const double allowed =
      finite ? tolerance_.absolute + tolerance_.relative * std::abs(expected) : 0;
  finding_.max_error = std::max(finding_.max_error, error);
  if (!finite || error > finding_.tolerance_used * allowed)
    finding_.tolerance_used = error / allowed;
  if (error <= allowed || misses_++ > 0) return;
  finding_.message =
      fmt::format("{}{} is {:.9g}, expected {:.9g}", buffer_, index_text(index, shape_),
                  std::isnan(value) ? std::abs(value) : value, expected);
}

void ErrorTally::add(std::int64_t first, std::span<const double> values,
                     std::span<const double> expected) {
  const FloatFormat format = float_format(dtype_);
  const PassingRun run = HWY_DYNAMIC_DISPATCH(sum_passing)(values, expected, tolerance_,
                                                           is_narrow_ ? &format : nullptr);
  if (!run.passes) {
    for (std::int64_t i = 0; i < std::ssize(values); ++i) add(first + i, values[i], expected[i]);
    return;
  }
  count_ += std::ssize(values);
  squares_ += run.squares;
  expected_squares_ += run.expected_squares;
  rounding_squares_ += run.rounding_squares;
  rounding_fourths_ += run.rounding_fourths;
  finding_.max_error = std::max(finding_.max_error, run.max_error);
  finding_.tolerance_used = std::max(finding_.tolerance_used, run.used);
}

void ErrorTally::append(const ErrorTally& later) {
  if (misses_ == 0) finding_.message = later.finding_.message;
  count_ += later.count_;
  misses_ += later.misses_;
  squares_ += later.squares_;
  expected_squares_ += later.expected_squares_;
  rounding_squares_ += later.rounding_squares_;
  rounding_fourths_ += later.rounding_fourths_;
  finding_.max_error = std::max(finding_.max_error, later.finding_.max_error);
  finding_.tolerance_used = std::max(finding_.tolerance_used, later.finding_.tolerance_used);
}

Finding ErrorTally::finding() const {
  Finding result = finding_;
  result.passed = misses_ == 0;
  if (!result.passed) result.message += fmt::format(" ({} of {} values are off)", misses_, count_);
  result.accuracy.error = squares_ > 0 ? std::sqrt(squares_ / expected_squares_) : 0;
  // An honest kernel rounds a few times. Where few values carry the sum, chance adds as much again.
  const double ratio = std::sqrt(squares_ / rounding_squares_);
  const double limit = 3 * (1 + std::sqrt(rounding_fourths_) / rounding_squares_);
  result.tolerances = {{.name = buffer_,
                        .allowed = tolerance_,
                        .whole = count_ == element_count(shape_),
                        .used = result.tolerance_used,
                        .past_rounding = is_narrow_ && ratio > limit ? ratio : 0}};
  return result;
}

}  // namespace kernelproof
#endif
