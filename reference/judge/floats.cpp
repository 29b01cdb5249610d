// A float output is right if its errors are no more than a few times what rounding explains, or if
// they are within the tolerance that its author states.
#include <algorithm>
#include <cmath>

#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "reference/judge/float_errors.hpp"
#include "reference/judge/outputs.hpp"
#include "reference/loops/surveys.hpp"

namespace kernelproof {
namespace {

// In units of each element's scale. A plain running sum is honest, so float32 gets more room.
constexpr Limits narrow_limits = {3, 32};
constexpr Limits wide_limits = {16, 128};
// A reference that cannot run as the control mostly holds weights, which no nudge reaches.
constexpr Limits unreached_limits = {6, 64};
// An error is of a precision's size if it passes there, and is at least this much of a rounding.
constexpr double least_likeness = 0.1;
// Past this relative error, nobody should be advised to allow it.
constexpr double gross_error = 0.05;

const Tensor* if_float(const Tensor* values) {
  return values != nullptr && is_float(values->dtype()) ? values : nullptr;
}

class FloatJudge final : public Judge {
 public:
  explicit FloatJudge(Standard standard)
      : standard_(std::move(standard)),
        expectation_(*standard_.expectation),
        buffer_(standard_.buffer),
        format_(float_format(buffer_.dtype)),
        exact_(expectation_.exact().at(buffer_.name)),
        control_(if_float(expectation_.control(buffer_.name))),
        is_stress_(expectation_.origin() == Origin::changed),
        errors_(buffer_, exact_, control_, is_stress_) {}

  bool admits(const Tensor& values, const std::string& computes_in) override {
    return spread({values, computes_in, Detail::verdict}).passes();
  }

  Finding finding(const Tensor& values, const std::string& computes_in) override {
    const Attempt attempt{values, computes_in};
    const Spread found = spread(attempt);
    Finding finding{found.passes(), "", 0, found.used()};
    if (!is_stress_) {
      const double mask = scales("", false).least_mask();
      const FloatErrors::Size size = errors_.size_of(attempt.values, mask);
      if (control_ != nullptr && std::isnan(control_error_))
        control_error_ = errors_.size_of(*control_, mask).relative;
      finding.max_error = size.largest;
      finding.accuracy = {size.relative, control_error_};
      finding.tolerances = {applied(found)};
    }
    if (!finding.passed) {
      const Spread placed = spread({attempt.values, attempt.computes_in, Detail::places});
      finding.message = placed.describe(buffer_, attempt.values.get(placed.worst_at),
                                        exact_.get(placed.worst_at)) +
                        advice(attempt, finding, placed);
    } else if (standard_.stated && !is_stress_ && format_.is_narrow()) {
      const Spread unstated = by_rounding(attempt);
      finding.tolerances[0].past_rounding = unstated.passes() ? 0 : unstated.rms();
    }
    return finding;
  }

 private:
  Spread spread(const Attempt& attempt) {
    if (!standard_.stated) return by_rounding(attempt);
    Tolerance stated = *standard_.stated;
    const Spread as_stated = errors_.by_tolerance(attempt, stated);
    if (as_stated.passes() || !is_stress_) return as_stated;
    // The tolerance was chosen for other inputs, whose terms were smaller or did not cancel.
    stated.absolute *= standard_.growth();
    const Spread beyond = by_rounding(attempt, stated);
    return beyond.passes() ? beyond : errors_.by_tolerance(attempt, stated);
  }

  // A control that only rounds the exact result shows nothing of what arithmetic does.
  bool control_tells() {
    if (control_ == nullptr || control_tells_) return control_tells_.value_or(false);
    const FloatFormat format = coarser(format_, float_format(control_->dtype()));
    const Tolerance rounding{format.least_value(), format.roundoff()};
    control_tells_ = any_stretch(site_of(exact_), exact_.size(), [&](Stretch& at) {
      const Loops& loops = loops_at(at.site());
      return loops.count_apart(at.read(*control_), at.read(exact_).data(), rounding).count > 0;
    });
    return *control_tells_;
  }

  // The coarsest of the output's type, the control's, and what the variant declares or returns.
  FloatFormat judged_format(const Attempt& attempt) const {
    FloatFormat format = errors_.declared_for(attempt);
    if (control_ != nullptr) format = coarser(format, float_format(control_->dtype()));
    const std::optional<DType> input = expectation_.input_type();
    const bool may_have_returned_it = expectation_.oracle().control && input &&
                                      dtype_bytes(*input) > 1 &&
                                      float_format(*input).fraction_bits < format.fraction_bits;
    return may_have_returned_it && fits_in(*input, attempt.values)
               ? coarser(format, float_format(*input))
               : format;
  }

  Scales& scales(const std::string& computes_in, bool nudged) {
    const Tensor* moves = nudged ? &expectation_.moves(buffer_.name, computes_in) : nullptr;
    return scales_.try_emplace(moves, exact_, control_, moves).first->second;
  }

  // Nudges only add to the scales, so they are made only for values that fail without them.
  Spread by_rounding(const Attempt& attempt, Tolerance forgiven = {}) {
    const FloatFormat format = judged_format(attempt);
    const std::string& computes_in = attempt.computes_in;
    const bool is_narrow = format.is_narrow() || expectation_.has_narrow_nudges(computes_in);
    const Limits limits = !is_narrow                                             ? wide_limits
                          : expectation_.oracle().control && control_ == nullptr ? unreached_limits
                                                                                 : narrow_limits;
    const bool has_floor = !format.is_narrow() && (is_narrow || !control_tells());
    const DType wide = format == float_format(DType::f64) ? DType::f64 : DType::f32;
    const RoundingRule rule{format, format_.largest, limits, has_floor ? plain_tolerance(wide) : 0,
                            forgiven};
    // A stress input's figures are not kept, so it is enough that it passes by a stricter rule.
    if (is_stress_ && control_ != nullptr && attempt.detail != Detail::places) {
      const Spread alone =
          errors_.by_rounding({attempt.values, computes_in, Detail::verdict}, rule, nullptr);
      if (alone.passes()) return alone;
    }
    const Spread unnudged = errors_.by_rounding(
        attempt, rule, control_ != nullptr ? &scales(computes_in, false) : nullptr);
    if (unnudged.passes() || std::isinf(unnudged.worst)) return unnudged;
    return errors_.by_rounding(attempt, rule, &scales(computes_in, true));
  }

  double typical() {
    if (std::isnan(typical_)) typical_ = root_mean_square(exact_);
    return typical_;
  }

  // For the default rule, the figures are those of a tolerance that is about as strict.
  AppliedTolerance applied(const Spread& found) {
    const double relative = format_.is_narrow()
                                ? narrow_limits.rms * format_.roundoff() / std::sqrt(3.0)
                                : plain_tolerance(buffer_.dtype);
    return {.name = buffer_.name,
            .allowed = standard_.stated.value_or(Tolerance{relative * typical(), relative}),
            .follows_data = !standard_.stated,
            .used = found.used()};
  }

  std::string advice(const Attempt& attempt, const Finding& finding, const Spread& found) {
    const double worst = exact_.get(found.worst_at);
    const bool is_slight = finding.accuracy.error < gross_error &&
                           std::abs(attempt.values.get(found.worst_at) - worst) <
                               2 * gross_error * std::max(std::abs(worst), typical());
    if (is_stress_ || !is_slight) return "";
    for (const auto& [name, title] : {std::pair("tf32", "TF32"), std::pair("bf16", "bfloat16")}) {
      if (!attempt.computes_in.empty() || format_.is_narrow()) break;
      const Spread there = by_rounding({attempt.values, name, Detail::verdict});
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
  const Tensor& exact_;
  const Tensor* control_;
  bool is_stress_;
  FloatErrors errors_;
  // These are found when they are first needed.
  double control_error_ = NAN;
  double typical_ = NAN;
  std::optional<bool> control_tells_;
  std::map<const Tensor*, Scales> scales_;  // By their moves.
};

}  // namespace

std::unique_ptr<Judge> float_judge(Standard standard) {
  return std::make_unique<FloatJudge>(std::move(standard));
}

}  // namespace kernelproof
