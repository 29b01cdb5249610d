#include "analysis/parity/error_sizes.hpp"

#include <algorithm>
#include <bit>

#include "core/dtype.hpp"

namespace kernelproof {
namespace {

constexpr int bin_shift = 48;  // Of a double's bits, which leaves sixteen bins to an octave.
constexpr double least_error = 0x1p-64;
constexpr double largest_error = 0x1p32;

std::size_t bin_of(double error) {
  return (std::bit_cast<std::uint64_t>(std::clamp(error, least_error, largest_error)) -
          std::bit_cast<std::uint64_t>(least_error)) >>
         bin_shift;
}

bool is_measured(double reference) { return !is_mask(reference) && reference != INFINITY; }

}  // namespace

void scaled_errors(std::span<const double> reference, std::span<const double> actual,
                   std::vector<double>& into) {
  double sum = 0;
  double count = 0;
  for (const double value : reference) {
    if (!std::isfinite(value) || is_mask(value)) continue;
    sum += std::abs(value);
    ++count;
  }
  const double around = sum / std::max(count, 1.0);
  into.resize(reference.size());
  for (std::size_t i = 0; i < reference.size(); ++i) {
    const bool matches =
        actual[i] == reference[i] ||
        (is_mask(reference[i]) && actual[i] <= half_mask && std::isfinite(actual[i]));
    const double error = std::abs(actual[i] - reference[i]) / (std::abs(reference[i]) + around);
    into[i] = matches ? 0 : is_measured(reference[i]) && !std::isnan(error) ? error : INFINITY;
  }
}

ErrorSizes::ErrorSizes(const TensorEntry& reference, const TensorEntry& actual, std::int64_t limit)
    : bins_(bin_of(largest_error) + 1), roundoff_(float_format(actual.dtype).roundoff()) {
  std::vector<double> errors;
  const auto add = [&](std::int64_t, std::span<const double> expected,
                       std::span<const double> found) {
    scaled_errors(expected, found, errors);
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (!is_measured(expected[i])) continue;
      ++bins_[bin_of(errors[i])];
      ++count_;
    }
  };
  read_values(reference, actual, add, limit);
}

double ErrorSizes::largest(std::int64_t rank) const {
  std::size_t bin = bins_.size();
  for (std::int64_t passed = 0; bin > 0 && passed < rank;) passed += bins_[--bin];
  const double error =
      std::bit_cast<double>(std::bit_cast<std::uint64_t>(least_error) + (bin << bin_shift));
  return std::max(error, 4 * rank > count_ ? roundoff_ / 8 : roundoff_ / 2);
}

// Two right runs differ by chance, and the more so the fewer elements a figure rests on.
Excess largest_excess(const ErrorSizes& actual, const ErrorSizes& control) {
  constexpr double allowed_ratio = 3;
  constexpr double chance = 3;
  Excess worst{0, 0, 1, INFINITY};
  const auto weigh = [&](std::int64_t rank) {
    const double allowed = allowed_ratio * (1 + chance / std::sqrt(static_cast<double>(rank)));
    const Excess found{rank, actual.largest(rank) / control.largest(rank), allowed,
                       allowed * control.largest(rank)};
    if (found.ratio / found.allowed_ratio > worst.ratio / worst.allowed_ratio) worst = found;
  };
  if (actual.count() == 0) return worst;
  weigh((actual.count() + 1) / 2);
  for (std::int64_t rank = actual.count() / 10; rank > 1; rank /= 10) weigh(rank);
  weigh(1);
  return worst;
}

}  // namespace kernelproof
