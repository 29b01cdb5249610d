#include "reference/judge/outputs.hpp"

#include <cmath>

#include "core/pieces.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

double plain_tolerance(DType dtype) {
  switch (dtype) {
    case DType::f8e4m3fnuz:
    case DType::f8e4m3: return 0.125;
    case DType::f8e5m2fnuz:
    case DType::f8e5m2: return 0.25;
    case DType::f16: return 2e-3;
    case DType::bf16: return 1.6e-2;
    case DType::f32: return 2e-5;
    case DType::f64: return 1e-12;
    default: return 0;
  }
}

Magnitude magnitude_of(const Tensor& values) {
  const auto join = [](Magnitude& total, const Magnitude& more) {
    total = {total.squares + more.squares, std::max(total.largest, more.largest)};
  };
  const auto add = [&](Magnitude& total, std::int64_t /*first*/, std::span<const double> piece) {
    join(total, float_loops().magnitude(piece));
  };
  Magnitude whole;
  for (const Magnitude& part : totals_of<Magnitude>(values, add)) join(whole, part);
  return whole;
}

double root_mean_square(const Tensor& values) {
  const double size = std::sqrt(magnitude_of(values).squares / static_cast<double>(values.size()));
  return std::isfinite(size) ? size : 0;
}

std::string times_text(double ratio) {
  return ratio >= 100 && ratio < 1e6 ? fmt::format("{:.0f}", ratio) : fmt::format("{:.3g}", ratio);
}

std::string share_text(std::int64_t part, std::int64_t whole, const char* noun) {
  if (whole == 1) return fmt::format("its one {}", noun);
  return fmt::format("{} {}", part == whole ? "all" : fmt::format("{} of", part),
                     count_of(whole, noun));
}

}  // namespace kernelproof
