// A float output is right if its errors are no more than a few times what rounding explains, or if
// they are within the tolerance that its author states.
#include <algorithm>
#include <cmath>

#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/judge/outputs.hpp"
#include "reference/judge/scales.hpp"

namespace kernelproof {
namespace {

// In units of each element's scale. A plain running sum is honest, so float32 gets more room.
struct Limits {
  double rms;
  double worst;
};
constexpr Limits narrow_limits = {3, 32};
constexpr Limits wide_limits = {16, 128};
// The root mean square of a few errors varies by chance. It may be that of this many more.
constexpr double spare_elements = 8;
// An error is of a precision's size if it passes there, and is at least this much of a rounding.
constexpr double least_likeness = 0.1;
// Past this relative error, nobody should be advised to allow it.
constexpr double gross_error = 0.05;

// The errors of one set of values, each as a multiple of what explains it.
struct Spread {
  Limits limits = {INFINITY, 1};
  double squares = 0;
  double worst = 0;
  std::int64_t worst_at = 0;
  std::int64_t count = 0;
  std::int64_t misses = 0;  // Past the limit of one element.
  std::int64_t large = 0;   // Past that of the root mean square.
  std::int64_t rows_with_misses = 0;
  std::int64_t large_rows = 0;

  double rms() const { return count > 0 ? std::sqrt(squares / static_cast<double>(count)) : 0; }
  double rms_limit() const {
    return limits.rms * std::sqrt(1 + spare_elements / std::max(static_cast<double>(count), 1.0));
  }
  double used() const { return std::fmax(worst / limits.worst, rms() / rms_limit()); }
  bool passes() const { return used() <= 1; }
};

class FloatJudge {
 public:
  explicit FloatJudge(Standard standard)
      : standard_(std::move(standard)),
        expectation_(*standard_.expectation),
        buffer_(standard_.buffer),
        format_(float_format(buffer_.dtype)),
        exact_(expectation_.exact().at(buffer_.name).values<double>()),
        is_stress_(expectation_.origin() == Origin::changed),
        mask_(least_mask(exact_)) {
    const Tensor* control = expectation_.control(buffer_.name);
    if (control == nullptr || !is_float(control->dtype())) return;
    control_type_ = control->dtype();
    control_values_ = control->converted(DType::f64);
    control_ = std::as_const(control_values_).values<double>();
    // One that only rounds the exact result shows nothing of what arithmetic does.
    const FloatFormat format = coarser(format_, float_format(*control_type_));
    for (std::size_t i = 0; i < exact_.size() && !control_tells_; ++i) {
      const double error = std::abs(control_[i] - exact_[i]);
      control_tells_ = std::isfinite(error) &&
                       error > format.roundoff() * std::abs(exact_[i]) + format.least_value();
    }
  }

  Spread spread(const Tensor& values, const std::string& computes_in) {
    if (!standard_.stated) return by_rounding(values, computes_in, nullptr);
    Tolerance stated = *standard_.stated;
    const Spread as_stated = by_tolerance(values, computes_in, stated);
    if (as_stated.passes() || !is_stress_) return as_stated;
    // The tolerance was chosen for other inputs, whose terms were smaller or did not cancel.
    stated.absolute *= standard_.growth();
    const Spread beyond = by_rounding(values, computes_in, &stated);
    return beyond.passes() ? beyond : by_tolerance(values, computes_in, stated);
  }

  Finding finding(const Tensor& values, const std::string& computes_in) {
    const Spread found = spread(values, computes_in);
    Finding finding{found.passes(), "", 0, found.used()};
    if (!is_stress_) {
      finding.accuracy.error = relative_error(values, finding.max_error);
      double unused = 0;
      if (control_type_) finding.accuracy.control_error = relative_error(control_values_, unused);
      finding.tolerances = {applied(found)};
    }
    if (!finding.passed) {
      finding.message = describe(found, values) + advice(values, computes_in, finding);
    } else if (standard_.stated && !is_stress_ && format_.is_narrow()) {
      const Spread unstated = by_rounding(values, computes_in, nullptr);
      finding.tolerances[0].past_rounding = unstated.passes() ? 0 : unstated.rms();
    }
    return finding;
  }

 private:
  // Zero where both are NaN, or where both overflow. The type without an infinity may saturate.
  double error_of(double value, double exact) const {
    if (std::abs(exact) <= format_.largest && std::isfinite(value)) return std::abs(value - exact);
    if (std::isnan(exact)) return std::isnan(value) ? 0 : INFINITY;
    const bool overflowed =
        buffer_.dtype == DType::f8e4m3
            ? std::isnan(value) || value == std::copysign(format_.largest, exact)
            : value == std::copysign(INFINITY, exact);
    if (overflowed && std::abs(exact) > format_.largest / 2)
      return std::max(format_.largest - std::abs(exact), 0.0);
    return std::isfinite(value) ? std::abs(value - exact) : INFINITY;
  }

  // `units(error, i, row)` gives an error's multiples: for the mean square, and for the worst.
  template <class Units>
  Spread tally(const Tensor& values, const std::string& computes_in, Limits limits,
               const Units& units) const {
    const double largest = coarser(format_, declared_format(computes_in).value_or(format_)).largest;
    const std::int64_t length = row_length(buffer_.shape);
    Spread all{limits};
    Spread before = all;
    for_each_widened(values, [&, row = std::int64_t{0}](std::int64_t i, double value) mutable {
      const bool is_judged = !is_stress_ || (std::abs(exact_[i]) <= largest &&
                                             (control_.empty() || std::isfinite(control_[i])));
      all.count += is_judged ? 1 : 0;
      if (const double error = is_judged ? error_of(value, exact_[i]) : 0; error > 0) {
        const auto [of_mean, of_worst] =
            std::isfinite(error) ? units(error, i, row) : std::pair(error, error);
        all.squares += of_mean * of_mean;
        all.large += of_mean > limits.rms ? 1 : 0;
        all.misses += of_worst > limits.worst ? 1 : 0;
        if (of_worst > all.worst) std::tie(all.worst, all.worst_at) = std::pair(of_worst, i);
      }
      if (i + 1 < (row + 1) * length) return;
      const double row_limit = limits.rms * limits.rms * static_cast<double>(length);
      all.large_rows += !(all.squares - before.squares <= row_limit) ? 1 : 0;
      all.rows_with_misses += all.misses > before.misses ? 1 : 0;
      before = all;
      ++row;
    });
    return all;
  }

  Spread by_tolerance(const Tensor& values, const std::string& computes_in,
                      const Tolerance& stated) const {
    return tally(values, computes_in, Spread().limits, [&](double error, auto i, auto /*row*/) {
      return std::pair(0.0, error / (stated.absolute + stated.relative * std::abs(exact_[i])));
    });
  }

  // The coarsest of the output's type, the control's, and what the variant declares or returns.
  FloatFormat judged_format(const Tensor& values, const std::string& computes_in) const {
    FloatFormat format = coarser(format_, declared_format(computes_in).value_or(format_));
    if (control_type_) format = coarser(format, float_format(*control_type_));
    const std::optional<DType> input = expectation_.input_type();
    const bool may_have_returned_it = expectation_.oracle().control && input &&
                                      dtype_bytes(*input) > 1 &&
                                      float_format(*input).fraction_bits < format.fraction_bits;
    return may_have_returned_it && fits_in(*input, values) ? coarser(format, float_format(*input))
                                                           : format;
  }

  static bool fits_in(DType dtype, const Tensor& values) {
    const Tensor narrowed = values.converted(dtype);
    for (std::int64_t i = 0; i < values.size(); ++i) {
      if (narrowed.get(i) != values.get(i) && !std::isnan(values.get(i))) return false;
    }
    return true;
  }

  const Scales& scales(const FloatFormat& format, const std::string& computes_in, bool nudged) {
    const auto key = std::tuple(format, nudged ? computes_in : "", nudged);
    if (!scales_.contains(key)) {
      const auto moves = nudged ? expectation_.moves(buffer_.name, computes_in).values<double>()
                                : std::span<const double>();
      scales_[key] =
          rounding_scales(expectation_.exact().at(buffer_.name), control_, moves, format);
    }
    return scales_.at(key);
  }

  // Nudges only add to the scales, so they are made only for values that fail without them.
  Spread by_rounding(const Tensor& values, const std::string& computes_in,
                     const Tolerance* forgiven) {
    const FloatFormat format = judged_format(values, computes_in);
    const bool is_narrow = format.is_narrow() || expectation_.has_narrow_nudges(computes_in);
    const Limits limits = is_narrow ? narrow_limits : wide_limits;
    const bool has_floor = !format.is_narrow() && (is_narrow || !control_tells_);
    const DType wide = format == float_format(DType::f64) ? DType::f64 : DType::f32;
    const double floor = has_floor ? plain_tolerance(wide) : 0;
    const double least = format.least_value();
    const auto with = [&](const Scales& known) {
      return tally(values, computes_in, limits, [&](double error, auto i, auto row) {
        const double size = std::min(std::abs(exact_[i]), format_.largest);
        if (forgiven != nullptr &&
            error <= forgiven->absolute + forgiven->relative * std::max(size, known.of_row[row]))
          return std::pair(0.0, 0.0);
        const double plain = floor * size + floor * known.of_row[row] + least;
        const double scale = known.of_element[i];
        return std::pair(error / std::max(scale, plain / limits.rms),
                         error / std::max(scale, plain / limits.worst));
      });
    };
    const Spread unnudged = with(scales(format, computes_in, false));
    if (unnudged.passes() || std::isinf(unnudged.worst)) return unnudged;
    return with(scales(format, computes_in, true));
  }

  // The norm of the errors over that of the expected values, without masks and overflows.
  double relative_error(const Tensor& values, double& largest_error) const {
    double errors = 0;
    double sizes = 0;
    for_each_widened(values, [&](std::int64_t i, double value) {
      const double error = error_of(value, exact_[i]);
      largest_error = std::max(largest_error, error);
      if (!(std::abs(exact_[i]) < std::min(mask_, format_.largest))) return;
      errors += error * error;
      sizes += exact_[i] * exact_[i];
    });
    return errors > 0 ? std::sqrt(errors / sizes) : 0;
  }

  // For the default rule, the figures are those of a tolerance that is about as strict.
  AppliedTolerance applied(const Spread& found) const {
    const double relative = format_.is_narrow()
                                ? narrow_limits.rms * format_.roundoff() / std::sqrt(3.0)
                                : plain_tolerance(buffer_.dtype);
    const double typical = root_mean_square(expectation_.exact().at(buffer_.name));
    return {.name = buffer_.name,
            .allowed = standard_.stated.value_or(Tolerance{relative * typical, relative}),
            .follows_data = !standard_.stated,
            .used = found.used()};
  }

  std::string describe(const Spread& found, const Tensor& values) const {
    const bool is_broad = std::isfinite(found.worst) &&
                          found.rms() / found.rms_limit() >= found.worst / found.limits.worst;
    const std::string size =
        std::isinf(found.worst) &&
                !std::isfinite(values.get(found.worst_at) - exact_[found.worst_at])
            ? "it differs from the reference by NaN or an infinity"
        : std::isinf(found.worst) ? "it differs where the tolerance allows no error"
        : std::isinf(found.limits.rms)
            ? fmt::format("its error is up to {} times the tolerance", times_text(found.worst))
            : fmt::format("its {}error is {} times what rounding explains ({:.3g} is allowed)",
                          is_broad ? "" : "largest ",
                          times_text(is_broad ? found.rms() : found.worst),
                          is_broad ? std::round(10 * found.rms_limit()) / 10 : found.limits.worst);
    const std::int64_t rows = values.size() / row_length(buffer_.shape);
    const std::string extent =
        rows > 1 ? share_text(is_broad ? found.large_rows : found.rows_with_misses, rows, "row")
                 : share_text(is_broad ? found.large : found.misses, values.size(), "value");
    const double value = values.get(found.worst_at);
    const double exact = exact_[found.worst_at];
    // As many digits as tell the two apart, and two more.
    const double apart = std::log10(std::abs(exact / (value - exact)));
    const int digits =
        std::isfinite(apart) ? static_cast<int>(std::clamp(apart + 3, 3.0, 17.0)) : 3;
    return fmt::format("{}, in {}. The worst is {}{} = {:.{}g}, where {:.{}g} is expected.", size,
                       extent, buffer_.name, index_text(found.worst_at, buffer_.shape),
                       std::isnan(value) ? std::abs(value) : value, digits,
                       std::isnan(exact) ? std::abs(exact) : exact, digits);
  }

  std::string advice(const Tensor& values, const std::string& computes_in, const Finding& finding) {
    if (is_stress_ || !(finding.accuracy.error < gross_error)) return "";
    for (const auto& [name, title] : {std::pair("tf32", "TF32"), std::pair("bf16", "bfloat16")}) {
      if (!computes_in.empty() || format_.is_narrow()) break;
      const Spread there = by_rounding(values, name, nullptr);
      if (!there.passes()) continue;
      if (there.rms() < least_likeness) break;
      return fmt::format(
          " That is the size of {}'s rounding; if it is meant, set the variant's computes_in to "
          "\"{}\".",
          title, name);
    }
    return fmt::format(" If that error is meant, state {} tolerance for {}.",
                       standard_.stated ? "a wider" : "a", buffer_.name);
  }

  Standard standard_;
  Expectation& expectation_;
  const Buffer& buffer_;
  FloatFormat format_;
  std::span<const double> exact_;
  bool is_stress_;
  double mask_;
  std::optional<DType> control_type_;
  Tensor control_values_;
  std::span<const double> control_;
  bool control_tells_ = false;
  std::map<std::tuple<FloatFormat, std::string, bool>, Scales> scales_;
};

}  // namespace

OutputJudge float_judge(Standard standard) {
  return [judge = std::make_shared<FloatJudge>(std::move(standard))](
             const Tensor& values, const std::string& computes_in) {
    Finding finding = judge->finding(values, computes_in);
    for (AppliedTolerance& tolerance : finding.tolerances) {
      tolerance.admits = [judge, computes_in](const Tensor& other) {
        return judge->spread(other, computes_in).passes();
      };
    }
    return finding;
  };
}

}  // namespace kernelproof
