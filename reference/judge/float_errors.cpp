#include "reference/judge/float_errors.hpp"

#include <atomic>
#include <cmath>

#include "core/pieces.hpp"
#include "reference/judge/expectation.hpp"

namespace kernelproof {
namespace {

// A large input makes results underflow, and honest float32 code may flush those to zero.
constexpr double flushed_error = 128 * 0x1p-126;

}  // namespace

FloatErrors::FloatErrors(const Buffer& buffer, const Tensor& exact, const Tensor* control,
                         bool is_stress)
    : dtype_(buffer.dtype),
      format_(float_format(dtype_)),
      row_(row_length(buffer.shape)),
      exact_(exact.values<double>()),
      control_(control),
      is_stress_(is_stress) {}

FloatFormat FloatErrors::declared_for(const Attempt& attempt) const {
  return coarser(format_, declared_format(attempt.computes_in).value_or(format_));
}

// Zero where both are NaN, or where both overflow. A type without an infinity may saturate.
double FloatErrors::error_of(double value, double exact) const {
  if (std::abs(exact) <= format_.largest && std::isfinite(value)) return std::abs(value - exact);
  if (std::isnan(exact)) return std::isnan(value) ? 0 : INFINITY;
  // A reference that masks with its type's limit means that of the output's type.
  if (std::abs(exact) == float_format(DType::f64).largest && std::isfinite(value) &&
      value / std::copysign(format_.largest, exact) > 0.5)
    return 0;
  const bool overflowed = dtype_bytes(dtype_) == 1 && dtype_ != DType::f8e5m2
                              ? std::isnan(value) || value == std::copysign(format_.largest, exact)
                              : value == std::copysign(INFINITY, exact);
  if (overflowed && std::abs(exact) > format_.largest / 2)
    return std::max(format_.largest - std::abs(exact), 0.0);
  return std::isfinite(value) ? std::abs(value - exact) : INFINITY;
}

std::int64_t FloatErrors::find_errors(const double* values, const Elements& of, double largest,
                                      double* errors) const {
  const double flushed = is_stress_ ? flushed_error : 0;
  if (float_loops().plain_errors(values, of, largest, flushed, errors)) return std::ssize(of.exact);
  std::int64_t count = 0;
  for (std::size_t i = 0; i < of.exact.size(); ++i) {
    const bool is_judged = !is_stress_ || (std::abs(of.exact[i]) <= largest &&
                                           (of.control == nullptr || std::isfinite(of.control[i])));
    const double error = is_judged ? error_of(values[i], of.exact[i]) : 0;
    errors[i] = error < flushed ? 0 : error;
    count += is_judged && !std::isnan(of.exact[i]) ? 1 : 0;  // The gaps of a slice are NaN.
  }
  return count;
}

Spread FloatErrors::tally(const Attempt& attempt, Limits limits, const Units& units) const {
  const double largest = declared_for(attempt).largest;
  const bool by_rows = attempt.detail == Detail::places;
  std::atomic<bool> is_settled = false;
  const auto tally_run = [&](std::int64_t first, std::int64_t end) {
    Spread own{limits};
    for (Piece values, control, errors, means, worsts; first < end && !is_settled;
         first += Piece::most) {
      const std::span<double> found = errors.room(first, end);
      const Elements of{exact_.subspan(first, found.size()), found.data(),
                        control_ != nullptr ? control.read(*control_, first, end).data() : nullptr};
      own.count +=
          find_errors(values.read(attempt.values, first, end).data(), of, largest, found.data());
      const Multiples each{means.room(first, end).data(), worsts.room(first, end).data()};
      const Magnitude sums = units(first, of, each);
      for (std::int64_t i = 0; by_rows && i < std::ssize(found); ++i)
        own.place(first + i, each.of_mean[i], each.of_worst[i]);
      own.squares += sums.squares;
      own.worst = std::max(own.worst, sums.largest);
      if (attempt.detail == Detail::verdict && own.worst > limits.worst) is_settled = true;
    }
    return own;
  };
  const auto tally_rows = [&](std::int64_t row, std::int64_t end) {
    Spread own{limits};
    for (; row < end; ++row) own.add_row(tally_run(row * row_, (row + 1) * row_));
    return own;
  };
  const std::int64_t size = std::ssize(exact_);
  Spread all{limits};
  for (const Spread& part :
       by_rows ? Parts(size / row_, row_).map(tally_rows) : Parts(size).map(tally_run))
    all.add(part);
  return all;
}

Spread FloatErrors::by_tolerance(const Attempt& attempt, const Tolerance& stated) const {
  return tally(attempt, {}, [&](std::int64_t /*first*/, Elements of, Multiples into) {
    return float_loops().by_tolerance(of, stated, format_.largest, into);
  });
}

Spread FloatErrors::by_rounding(const Attempt& attempt, RoundingRule rule, Scales* scales) const {
  if (scales != nullptr) rule.pooled = scales->pooled();
  return tally(attempt, rule.limits, [&](std::int64_t first, Elements of, Multiples into) {
    Piece medians;
    if (scales != nullptr) {
      of.moves = scales->moves(first);
      of.medians = scales->medians(first, medians.room(0, std::ssize(of.exact)));
    }
    return float_loops().by_rounding(of, rule, into);
  });
}

FloatErrors::Size FloatErrors::size_of(const Tensor& values, double least_mask) const {
  const auto join = [](Norms& total, const Norms& more) {
    total = {{total.errors.squares + more.errors.squares,
              std::max(total.errors.largest, more.errors.largest)},
             total.sizes + more.sizes};
  };
  const auto add = [&](Norms& total, std::int64_t first, std::span<const double> own) {
    Piece piece;
    double* errors = piece.room(0, std::ssize(own)).data();
    const Elements of{exact_.subspan(first, own.size()), errors};
    find_errors(own.data(), of, format_.largest, errors);
    join(total, float_loops().norms(of, std::min(least_mask, format_.largest)));
  };
  Norms whole;
  for (const Norms& part : totals_of<Norms>(values, add)) join(whole, part);
  const Magnitude& errors = whole.errors;
  return {errors.squares > 0 ? std::sqrt(errors.squares / whole.sizes) : 0, errors.largest};
}

}  // namespace kernelproof
