#include "reference/judge/spread.hpp"

#include <algorithm>

#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/judge/outputs.hpp"
#include "reference/judge/scales.hpp"

namespace kernelproof {
namespace {

constexpr double spare_elements = 8;

// With as many digits as tell it from the other, and two more.
std::string apart_text(double value, double other) {
  const double apart = std::log10(std::abs(value / (value - other)));
  const int digits = std::isfinite(apart) ? static_cast<int>(std::clamp(apart + 3, 3.0, 17.0)) : 3;
  return std::isnan(value) ? "nan" : fmt::format("{:.{}g}", value, digits);
}

}  // namespace

void Spread::add(const Spread& later) {
  squares += later.squares;
  count += later.count;
  misses += later.misses;
  large += later.large;
  rows_with_misses += later.rows_with_misses;
  large_rows += later.large_rows;
  if (later.worst <= worst) return;
  worst = later.worst;
  worst_at = later.worst_at;
}

void Spread::add_row(const Spread& row) {
  add(row);
  rows_with_misses += row.misses > 0 ? 1 : 0;
  large_rows += row.rms() > limits.rms ? 1 : 0;
}

double Spread::rms() const {
  return count > 0 ? std::sqrt(squares / static_cast<double>(count)) : 0;
}

double Spread::rms_limit() const {
  return limits.rms * std::sqrt(1 + spare_elements / std::max(static_cast<double>(count), 1.0));
}

std::string Spread::describe(const Buffer& buffer, double value, double exact) const {
  const bool is_broad = std::isfinite(worst) && rms() / rms_limit() >= worst / limits.worst;
  const auto against_rounding = [](const char* error, double times, double limit) {
    return fmt::format("its {} is {} times what rounding explains ({:g} is allowed)", error,
                       times_text(times), std::round(10 * limit) / 10);
  };
  const std::string size =
      !std::isfinite(value - exact) ? "it differs from the reference by NaN or an infinity"
      : std::isinf(worst)           ? "it differs where the tolerance allows no error"
      : std::isinf(limits.rms)
          ? fmt::format("its error is up to {} times the tolerance", times_text(worst))
      : is_broad ? against_rounding("error", rms(), rms_limit())
                 : against_rounding("largest error", worst, limits.worst);
  const std::int64_t values = element_count(buffer.shape);
  const std::int64_t rows = values / row_length(buffer.shape);
  return fmt::format("{}, in {}. The worst is {}{} = {}, where {} is expected.", size,
                     rows > 1 ? share_text(is_broad ? large_rows : rows_with_misses, rows, "row")
                              : share_text(is_broad ? large : misses, values, "value"),
                     buffer.name, index_text(worst_at, buffer.shape), apart_text(value, exact),
                     apart_text(exact, value));
}

}  // namespace kernelproof
