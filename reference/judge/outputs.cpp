#include "reference/judge/outputs.hpp"

#include <cmath>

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

double root_mean_square(const Tensor& values) {
  double squares = 0;
  for_each_widened(values, [&](std::int64_t /*index*/, double value) {
    squares += std::isfinite(value) ? value * value : 0;
  });
  const double size = std::sqrt(squares / static_cast<double>(values.size()));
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
