// An integer output must be exact, unless rounding a float input could have moved it: across a tie
// between two steps of a quantizer, or from one of two nearly equal values to the other.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/judge/outputs.hpp"

namespace kernelproof {
namespace {

using Whole = long double;
static_assert(std::numeric_limits<Whole>::digits >= 64, "it must hold every 64-bit integer");

// Each is made in both directions. Nearly all ties show within the first few.
constexpr int tie_draws = 16;
constexpr int telling_draws = 4;
constexpr std::size_t few_misses = 16;
constexpr double narrow_tie_roundings = 4;
constexpr double wide_tie_roundings = 64;

Whole whole_at(const Tensor& values, std::int64_t index) {
  if (values.dtype() == DType::i64) return values.values<std::int64_t>()[index];
  if (values.dtype() == DType::u64) return values.values<std::uint64_t>()[index];
  return values.get(index);
}

struct Miss {
  std::int64_t index;
  Whole value;
  Whole exact;
  Whole low = exact;  // Of what the reference has given there.
  Whole high = exact;

  Whole error() const { return std::isnan(value - exact) ? INFINITY : std::abs(value - exact); }
};

class IntegerJudge {
 public:
  explicit IntegerJudge(Standard standard)
      : standard_(std::move(standard)),
        expectation_(*standard_.expectation),
        name_(standard_.buffer.name),
        exact_(expectation_.exact().at(name_)),
        is_stress_(expectation_.origin() == Origin::changed) {}

  // Those that neither the tolerance nor a tie explains.
  std::vector<Miss> misses(const Tensor& values, const std::string& computes_in) const {
    std::vector<Miss> found = differences(values);
    if (standard_.stated && !found.empty()) {
      const double growth = standard_.growth();
      std::erase_if(found, [&](const Miss& miss) { return miss.error() <= allowed(miss, growth); });
      if (!is_stress_) return found;
    }
    if (!found.empty()) forgive_ties(found, computes_in);
    return found;
  }

  Finding finding(const Tensor& values, const std::string& computes_in) const {
    const std::vector<Miss> found = misses(values, computes_in);
    Finding finding{found.empty(), found.empty() ? "" : describe(found)};
    finding.accuracy.error = relative_error(values);
    if (const Tensor* control = expectation_.control(name_))
      finding.accuracy.control_error = relative_error(*control);
    for (const Miss& miss : differences(values)) {
      const auto error = static_cast<double>(miss.error());
      finding.max_error = std::max(finding.max_error, error);
      const double used = standard_.stated ? error / allowed(miss, 1) : 1;
      finding.tolerance_used = std::max(finding.tolerance_used, used);
    }
    if (!found.empty() && !standard_.stated) finding.tolerance_used = INFINITY;
    finding.tolerances = {{.name = name_,
                           .allowed = standard_.stated.value_or(Tolerance{}),
                           .follows_data = !standard_.stated,
                           .used = finding.tolerance_used}};
    return finding;
  }

 private:
  double allowed(const Miss& miss, double growth) const {
    return standard_.stated->absolute * growth +
           standard_.stated->relative * std::abs(static_cast<double>(miss.exact));
  }

  std::vector<Miss> differences(const Tensor& values) const {
    std::vector<Miss> found;
    if (same_bits(values, exact_.reshaped(values.shape()))) return found;
    // The largest 64-bit integer is a common mark, and a float64 can only come near to it.
    Tensor largest(values.dtype(), {1});
    largest.set(0, INFINITY);
    for (std::int64_t i = 0; i < values.size(); ++i) {
      const Miss miss{i, whole_at(values, i), whole_at(exact_, i)};
      const bool is_mark = miss.exact == largest.get(0) && miss.value == whole_at(largest, 0);
      if (miss.value != miss.exact && !is_mark && (!is_stress_ || std::isfinite(miss.exact)))
        found.push_back(miss);
    }
    return found;
  }

  void forgive_ties(std::vector<Miss>& found, const std::string& computes_in) const {
    const bool is_narrow = expectation_.has_narrow_nudges(computes_in);
    const double roundings = is_narrow ? narrow_tie_roundings : wide_tie_roundings;
    // A quantity moves by a small share of its size, and may land in between. An index jumps.
    const double share =
        4 * roundings * float_format(is_narrow ? DType::bf16 : DType::f32).roundoff();
    const double typical = root_mean_square(exact_);
    const auto forgive = [&](const Tensor& other) {
      for (Miss& miss : found) {
        miss.low = std::min(miss.low, whole_at(other, miss.index));
        miss.high = std::max(miss.high, whole_at(other, miss.index));
      }
      std::erase_if(found, [&](const Miss& miss) {
        return miss.value == whole_at(other, miss.index) ||
               (miss.value > miss.low && miss.value < miss.high &&
                miss.error() <= share * std::max<Whole>(std::abs(miss.exact), typical));
      });
    };
    if (const Tensor* control = expectation_.control(name_)) forgive(*control);
    const std::size_t at_first = found.size();
    for (int draw = 0; draw < tie_draws && !found.empty(); ++draw) {
      if (draw == telling_draws && found.size() > std::max(at_first / 2, few_misses)) return;
      for (const double direction : {1, -1}) {
        const Tensors moved =
            expectation_.nudged(computes_in, {draw, direction * roundings, draw == 0});
        if (moved.contains(name_)) forgive(moved.at(name_));
      }
    }
  }

  double relative_error(const Tensor& values) const {
    double errors = 0;
    for (const Miss& miss : differences(values))
      errors += static_cast<double>(miss.error() * miss.error());
    const double mean = errors / static_cast<double>(values.size());
    return errors > 0 ? std::sqrt(mean) / root_mean_square(exact_) : 0;
  }

  std::string describe(const std::vector<Miss>& found) const {
    const Miss& worst = *std::ranges::max_element(found, {}, &Miss::error);
    const double limit = standard_.stated ? allowed(worst, standard_.growth()) : 0;
    const bool is_cut = exact_.dtype() == DType::f64 && std::abs(worst.exact) >= 0x1p53 &&
                        worst.error() < std::abs(worst.exact) * 0x1p-50;
    return fmt::format(
        "{}, in {}. The worst is {}{} = {:.20g}, where {:.20g} is expected.{}",
        limit > 0 ? fmt::format("its error is up to {} times the tolerance",
                                times_text(static_cast<double>(worst.error()) / limit))
                  : "its integers differ from the reference's",
        share_text(std::ssize(found), exact_.size(), "value"), name_,
        index_text(worst.index, standard_.buffer.shape), worst.value, worst.exact,
        !is_cut ? ""
        : expectation_.oracle().control
            ? " The reference gave a float64, which cannot hold such integers."
            : " The reference gave a float64, which cannot hold such integers; let it use "
              "`values.integers`.");
  }

  Standard standard_;
  const Expectation& expectation_;
  std::string name_;
  Tensor exact_;
  bool is_stress_;
};

}  // namespace

OutputJudge integer_judge(Standard standard) {
  return [judge = std::make_shared<IntegerJudge>(std::move(standard))](
             const Tensor& values, const std::string& computes_in) {
    Finding finding = judge->finding(values, computes_in);
    finding.tolerances[0].admits = [judge, computes_in](const Tensor& other) {
      return judge->misses(other, computes_in).empty();
    };
    return finding;
  };
}

}  // namespace kernelproof
