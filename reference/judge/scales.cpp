#include "reference/judge/scales.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace kernelproof {
namespace {

constexpr int binades = 2048;  // The first holds zero, and the last what is not finite.
constexpr int mask_gap_binades = 5;

int binade_of(double value) {
  return static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52) & (binades - 1);
}

double start_of(int binade) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(binade) << 52);
}

double finite_or_zero(double value) { return std::isfinite(value) ? value : 0; }

std::vector<double> row_medians(std::span<const double> exact, std::span<const double> moves,
                                std::size_t row) {
  std::vector<double> medians(exact.size() / row);
  if (moves.empty()) return medians;
  const double mask = least_mask(exact);
  std::vector<double> sizes;
  for (std::size_t start = 0; start < exact.size(); start += row) {
    sizes.clear();
    for (std::size_t i = start; i < start + row; ++i) {
      if (moves[i] > 0 && std::abs(exact[i]) < mask) sizes.push_back(std::abs(exact[i]));
    }
    if (sizes.empty()) continue;
    const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
    std::ranges::nth_element(sizes, middle);
    medians[start / row] = *middle;
  }
  return medians;
}

}  // namespace

std::int64_t row_length(const Shape& shape) {
  const auto last = std::find_if(shape.rbegin(), shape.rend(), [](auto n) { return n > 1; });
  return last != shape.rend() ? *last : 1;
}

double least_mask(std::span<const double> exact) {
  std::array<bool, binades> is_taken{};
  for (const double value : exact) is_taken[binade_of(value)] = true;
  const auto highest_below = [&](int binade) {
    int below = binade - 1;
    while (below > 0 && !is_taken[below]) --below;
    return below;
  };
  const int lowest_of_top = highest_below(binades - 1) - 1;
  const int next = highest_below(lowest_of_top);
  return next > 0 && lowest_of_top - next > mask_gap_binades ? start_of(lowest_of_top) : INFINITY;
}

Scales rounding_scales(const Tensor& exact, std::span<const double> control,
                       std::span<const double> moves, const FloatFormat& format) {
  const auto values = exact.values<double>();
  const std::int64_t row = row_length(exact.shape());
  Scales scales{std::vector<double>(values.size()), row_medians(values, moves, row), row};

  // A few draws say little about one element, so its like in size speak for it too.
  std::vector<double> pooled(binades);
  std::vector<double> counts(binades);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double error = control.empty() ? 0 : control[i] - values[i];
    scales.of_element[i] = finite_or_zero(error * error) + (moves.empty() ? 0 : moves[i]);
    pooled[binade_of(values[i])] += scales.of_element[i];
    ++counts[binade_of(values[i])];
  }
  for (int binade = 0; binade < binades; ++binade) pooled[binade] /= std::max(counts[binade], 1.0);

  const double unit = 2 * format.roundoff();
  const double least_normal = std::ldexp(1.0, format.least_exponent);
  for (std::size_t i = 0; const double median : scales.of_row) {
    for (const std::size_t end = i + row; i < end; ++i) {
      const double size = std::max(finite_or_zero(std::abs(values[i])), median);
      const double step =
          unit * start_of(binade_of(std::clamp(size, least_normal, format.largest)));
      double& scale = scales.of_element[i];
      scale = finite_or_zero(std::sqrt(step * step / 12 + scale + pooled[binade_of(values[i])]));
    }
  }
  return scales;
}

}  // namespace kernelproof
