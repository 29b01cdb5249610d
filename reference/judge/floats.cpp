// A float output is right if its errors are no more than a few times what rounding explains, or if
// they are within the tolerance that its author states.
#include <algorithm>
#include <cmath>

#include "core/text/text.hpp"
#include "reference/judge/outputs.hpp"
#include "reference/judge/scales.hpp"
#include "reference/judge/spread.hpp"

namespace kernelproof {
namespace {

// In units of each element's scale. A plain running sum is honest, so float32 gets more room.
constexpr Limits narrow_limits = {3, 32};
constexpr Limits wide_limits = {16, 128};
// A reference that cannot run as the control mostly holds weights, which no nudge reaches.
constexpr Limits unreached_limits = {6, 64};
// A large input makes results underflow, and honest float32 code may flush those to zero.
constexpr double flushed_error = 128 * 0x1p-126;
// An error is of a precision's size if it passes there, and is at least this much of a rounding.
constexpr double least_likeness = 0.1;
// Past this relative error, nobody should be advised to allow it.
constexpr double gross_error = 0.05;

struct Attempt {
  Tensor values;
  std::string computes_in;
  bool is_hasty = false;  // Only the verdict is wanted, which the first wrong row gives.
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

  Spread spread(const Attempt& attempt) {
    if (!standard_.stated) return by_rounding(attempt, nullptr);
    Tolerance stated = *standard_.stated;
    const Spread as_stated = by_tolerance(attempt, stated);
    if (as_stated.passes() || !is_stress_) return as_stated;
    // The tolerance was chosen for other inputs, whose terms were smaller or did not cancel.
    stated.absolute *= standard_.growth();
    const Spread beyond = by_rounding(attempt, &stated);
    return beyond.passes() ? beyond : by_tolerance(attempt, stated);
  }

  Finding finding(const Attempt& attempt) {
    const Spread found = spread(attempt);
    Finding finding{found.passes(), "", 0, found.used()};
    if (!is_stress_) {
      finding.accuracy.error = relative_error(attempt.values, finding.max_error);
      double unused = 0;
      if (control_type_) finding.accuracy.control_error = relative_error(control_values_, unused);
      finding.tolerances = {applied(found)};
    }
    if (!finding.passed) {
      finding.message =
          found.describe(buffer_, attempt.values.get(found.worst_at), exact_[found.worst_at]) +
          advice(attempt, finding, found);
    } else if (standard_.stated && !is_stress_ && format_.is_narrow()) {
      const Spread unstated = by_rounding(attempt, nullptr);
      finding.tolerances[0].past_rounding = unstated.passes() ? 0 : unstated.rms();
    }
    return finding;
  }

 private:
  // Zero where both are NaN, or where both overflow. A type without an infinity may saturate.
  double error_of(double value, double exact) const {
    if (std::abs(exact) <= format_.largest && std::isfinite(value)) return std::abs(value - exact);
    if (std::isnan(exact)) return std::isnan(value) ? 0 : INFINITY;
    // A reference that masks with its type's limit means that of the output's type.
    if (std::abs(exact) == float_format(DType::f64).largest && std::isfinite(value) &&
        value / std::copysign(format_.largest, exact) > 0.5)
      return 0;
    const bool overflowed =
        dtype_bytes(buffer_.dtype) == 1 && buffer_.dtype != DType::f8e5m2
            ? std::isnan(value) || value == std::copysign(format_.largest, exact)
            : value == std::copysign(INFINITY, exact);
    if (overflowed && std::abs(exact) > format_.largest / 2)
      return std::max(format_.largest - std::abs(exact), 0.0);
    return std::isfinite(value) ? std::abs(value - exact) : INFINITY;
  }

  // `units(error, i, row)` gives an error's multiples: for the mean square, and for the worst.
  template <class Units>
  Spread tally(const Attempt& attempt, Limits limits, const Units& units) const {
    const double largest = declared(attempt).largest;
    const std::int64_t length = row_length(buffer_.shape);
    const Tensor& values = attempt.values;
    std::vector<double> wide(length);
    Spread all{limits};
    for (std::int64_t row = 0, i = 0; i < values.size(); ++row) {
      widen_all(values.dtype(), &values.bytes()[i * dtype_bytes(values.dtype())], length,
                wide.data());
      Spread own{limits};
      for (const double value : wide) {
        if (!is_stress_ ||
            (std::abs(exact_[i]) <= largest && (control_.empty() || std::isfinite(control_[i])))) {
          double error = error_of(value, exact_[i]);
          if (is_stress_ && error < flushed_error) error = 0;
          const auto [of_mean, of_worst] =
              error > 0 && std::isfinite(error) ? units(error, i, row) : std::pair(error, error);
          own.add(i, of_mean, of_worst);
          own.count += std::isnan(exact_[i]) ? 0 : 1;  // Such as the gaps of a slice.
        }
        ++i;
      }
      all.add_row(own);
      if (attempt.is_hasty && all.misses > 0) break;
    }
    return all;
  }

  Spread by_tolerance(const Attempt& attempt, const Tolerance& stated) const {
    return tally(attempt, {}, [&](double error, auto i, auto /*row*/) {
      const double size = std::min(std::abs(exact_[i]), format_.largest);
      return std::pair(0.0, error / (stated.absolute + stated.relative * size));
    });
  }

  FloatFormat declared(const Attempt& attempt) const {
    return coarser(format_, declared_format(attempt.computes_in).value_or(format_));
  }

  // The coarsest of the output's type, the control's, and what the variant declares or returns.
  FloatFormat judged_format(const Attempt& attempt) const {
    FloatFormat format = declared(attempt);
    if (control_type_) format = coarser(format, float_format(*control_type_));
    const std::optional<DType> input = expectation_.input_type();
    const bool may_have_returned_it = expectation_.oracle().control && input &&
                                      dtype_bytes(*input) > 1 &&
                                      float_format(*input).fraction_bits < format.fraction_bits;
    return may_have_returned_it && fits_in(*input, attempt.values)
               ? coarser(format, float_format(*input))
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
  Spread by_rounding(const Attempt& attempt, const Tolerance* forgiven) {
    const FloatFormat format = judged_format(attempt);
    const std::string& computes_in = attempt.computes_in;
    const bool is_narrow = format.is_narrow() || expectation_.has_narrow_nudges(computes_in);
    const Limits limits = !is_narrow                                        ? wide_limits
                          : expectation_.oracle().control && !control_type_ ? unreached_limits
                                                                            : narrow_limits;
    const bool has_floor = !format.is_narrow() && (is_narrow || !control_tells_);
    const DType wide = format == float_format(DType::f64) ? DType::f64 : DType::f32;
    const double floor = has_floor ? plain_tolerance(wide) : 0;
    const double least = format.least_value();
    const auto with = [&](const Scales& known) {
      return tally(attempt, limits, [&](double error, auto i, auto row) {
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

  std::string advice(const Attempt& attempt, const Finding& finding, const Spread& found) {
    const double typical = root_mean_square(expectation_.exact().at(buffer_.name));
    const double worst = exact_[found.worst_at];
    const bool is_slight = finding.accuracy.error < gross_error &&
                           std::abs(attempt.values.get(found.worst_at) - worst) <
                               2 * gross_error * std::max(std::abs(worst), typical);
    if (is_stress_ || !is_slight) return "";
    for (const auto& [name, title] : {std::pair("tf32", "TF32"), std::pair("bf16", "bfloat16")}) {
      if (!attempt.computes_in.empty() || format_.is_narrow()) break;
      const Spread there = by_rounding({attempt.values, name, true}, nullptr);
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
    Finding finding = judge->finding({values, computes_in});
    for (AppliedTolerance& tolerance : finding.tolerances) {
      tolerance.admits = [judge, computes_in](const Tensor& other) {
        return judge->spread({other, computes_in, true}).passes();
      };
    }
    return finding;
  };
}

}  // namespace kernelproof
