// ErrorTally. Vectors take the elements that pass, and the others are looked at one by one.
#include "reference/gates/tally.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/loops/loops.hpp"

namespace kernelproof {
namespace {

FloatFormat narrow_format(DType dtype) {
  return is_float(dtype) && dtype_bytes(dtype) <= 2 ? float_format(dtype) : FloatFormat{};
}

// The mean square of the error that rounding a value of this size to a 16-bit float gives.
double rounding_square(DType dtype, double value) {
  const FloatFormat format = float_format(dtype);
  const int power = std::max(std::ilogb(value), format.least_exponent);
  return std::ldexp(1.0 / 12, 2 * (power - format.fraction_bits));
}

}  // namespace

ErrorTally::ErrorTally(std::string buffer, Shape shape, Tolerance tolerance)
    : buffer_(std::move(buffer)), shape_(std::move(shape)), tolerance_(tolerance) {}

ErrorTally::ErrorTally(const Buffer& buffer, Tolerance tolerance)
    : buffer_(buffer.name),
      shape_(buffer.shape),
      tolerance_(tolerance),
      dtype_(buffer.dtype),
      is_narrow_(narrow_format(dtype_).fraction_bits > 0) {}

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
  const TallySums sums =
      loops_at(on_host).tally(values, expected.data(), tolerance_, narrow_format(dtype_));
  if (sums.misses == 0) return add(sums, std::ssize(values));
  for (std::int64_t i = 0; i < std::ssize(values); ++i) add(first + i, values[i], expected[i]);
}

void ErrorTally::add(const TallySums& sums, std::int64_t count) {
  count_ += count;
  squares_ += sums.norms.errors.squares;
  expected_squares_ += sums.norms.sizes;
  rounding_squares_ += sums.rounding_squares;
  rounding_fourths_ += sums.rounding_fourths;
  finding_.max_error = std::max(finding_.max_error, sums.norms.errors.largest);
  finding_.tolerance_used = std::max(finding_.tolerance_used, sums.used);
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

Finding tally_tensor(const Buffer& buffer, const Tensor& values, const Tensor& expected,
                     Tolerance allowed) {
  ErrorTally empty(buffer, allowed);
  if (const Site site = site_of(expected)) {
    const TallySums sums = total_of(site, values.size(), [&](Stretch& at) {
      return loops_at(site).tally(at.read(values), at.read(expected).data(), allowed,
                                  narrow_format(buffer.dtype));
    });
    if (sums.misses == 0) {
      empty.add(sums, values.size());
      return empty.finding();
    }
  }
  return tally_parts(empty, Parts(values.size()), [&](ErrorTally& tally, auto first, auto end) {
    for (Stretch at(on_host, first, end); at.next();)
      tally.add(at.first(), at.read(values), at.read(expected));
  });
}

}  // namespace kernelproof
