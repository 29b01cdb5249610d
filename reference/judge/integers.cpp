// An integer output must be exact, unless rounding a float input could have moved it: across a tie
// between two steps of a quantizer, or from one of two nearly equal values to the other.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/judge/outputs.hpp"
#include "reference/loops/surveys.hpp"

namespace kernelproof {
namespace {

// Each is made in both directions. Nearly all ties show within the first few.
constexpr int tie_draws = 16;
constexpr int telling_draws = 4;
constexpr double few_misses = 16;
constexpr double narrow_tie_roundings = 4;
constexpr double wide_tie_roundings = 64;

bool has_64_bits(DType dtype) { return dtype == DType::i64 || dtype == DType::u64; }

long double whole_at(const Tensor& values, std::int64_t index) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold them all");
  if (values.dtype() == DType::i64) return values.values<std::int64_t>()[index];
  if (values.dtype() == DType::u64) return values.values<std::uint64_t>()[index];
  return values.get(index);
}

Wholes wholes_of(Stretch& at, const Tensor& values) {
  return {at.read(values), has_64_bits(values.dtype()) ? at.bits(values) : nullptr};
}

// The largest 64-bit integer is a common mark, and a float64 can only come near to it.
std::span<double> subtract(Stretch& at, const Tensor& values, const Wholes& other) {
  const std::span<double> apart = at.room();
  loops_at(at.site()).subtract(wholes_of(at, values), other,
                               values.dtype() == DType::u64 ? 0x1p64 : 0x1p63, apart.data());
  return apart;
}

/// The differences that nothing has explained yet, with zeros elsewhere.
struct Unexplained {
  double count = 0;
  Tensor differences;
};

class IntegerJudge final : public Judge {
 public:
  explicit IntegerJudge(Standard standard)
      : standard_(std::move(standard)),
        expectation_(*standard_.expectation),
        name_(standard_.buffer.name),
        exact_(expectation_.exact().at(name_)),
        stated_(standard_.stated.value_or(Tolerance{})),
        is_stress_(expectation_.origin() == Origin::changed) {}

  bool admits(const Tensor& values, const std::string& computes_in) override {
    return misses_of(values).beyond == 0 || unexplained(values, computes_in).count == 0;
  }

  Finding finding(const Tensor& values, const std::string& computes_in) override {
    const Misses misses = misses_of(values);
    const Unexplained left = misses.beyond > 0 ? unexplained(values, computes_in) : Unexplained{};
    Finding finding{left.count == 0, left.count == 0 ? "" : describe(values, left),
                    misses.errors.largest, misses.used};
    if (!standard_.stated && finding.passed) finding.tolerance_used = std::min(misses.used, 1.0);
    finding.accuracy.error = relative_error(misses);
    if (const Tensor* control = expectation_.control(name_))
      finding.accuracy.control_error = relative_error(misses_of(*control));
    finding.tolerances = {{.name = name_,
                           .allowed = stated_,
                           .follows_data = !standard_.stated,
                           .used = finding.tolerance_used}};
    return finding;
  }

 private:
  Tolerance grown() const {
    return {standard_.stated ? stated_.absolute * standard_.growth() : 0, stated_.relative};
  }

  std::pair<Misses, Doubles> misses_in(Stretch& at, const Tensor& values, Tolerance allowed) const {
    const Wholes exact = wholes_of(at, exact_);
    const std::span<double> apart = subtract(at, values, exact);
    return {loops_at(at.site()).keep_misses(apart, exact.nearest.data(), allowed, is_stress_),
            apart};
  }

  Misses misses_of(const Tensor& values) const {
    if (same_bits(values, exact_.reshaped(values.shape()))) return {};
    return total_of(site_of(exact_), exact_.size(),
                    [&](Stretch& at) { return misses_in(at, values, stated_).first; });
  }

  // By neither the tolerance nor a tie.
  Unexplained unexplained(const Tensor& values, const std::string& computes_in) const {
    const Tolerance allowed = grown();
    std::atomic<double> count = 0;
    Unexplained left{0, generated_like(exact_, DType::f64, [&](Stretch& at) {
                       const auto [misses, kept] = misses_in(at, values, allowed);
                       if (misses.beyond > 0) count += misses.beyond;
                       return kept;
                     })};
    left.count = count;
    if (left.count > 0 && (!standard_.stated || is_stress_))
      forgive_ties(left, values, computes_in);
    return left;
  }

  void forgive_ties(Unexplained& left, const Tensor& values, const std::string& computes_in) const {
    const bool is_narrow = expectation_.has_narrow_nudges(computes_in);
    const double roundings = is_narrow ? narrow_tie_roundings : wide_tie_roundings;
    // A quantity moves by a small share of its size, and may land in between. An index jumps.
    const double share =
        4 * roundings * float_format(is_narrow ? DType::bf16 : DType::f32).roundoff();
    const double typical = root_mean_square(exact_);
    const auto forgive = [&](const Tensor& other) {
      std::atomic<double> count = 0;
      generate(left.differences, [&](Stretch& at) {
        const std::span<double> kept = at.copy(left.differences);
        const Count own =
            loops_at(at.site()).forgive(kept, subtract(at, values, wholes_of(at, other)).data(),
                                        at.read(exact_).data(), share, typical);
        if (own.count > 0) count += own.count;
        return kept;
      });
      left.count = count;
    };
    if (const Tensor* control = expectation_.control(name_)) forgive(*control);
    const double at_first = left.count;
    for (int draw = 0; draw < tie_draws && left.count > 0; ++draw) {
      if (draw == telling_draws && left.count > std::max(at_first / 2, few_misses)) return;
      for (const double direction : {1, -1}) {
        const Tensors moved =
            expectation_.nudged(computes_in, {draw, direction * roundings, draw == 0});
        if (moved.contains(name_)) forgive(moved.at(name_));
      }
    }
  }

  double relative_error(const Misses& misses) const {
    const double mean = misses.errors.squares / static_cast<double>(exact_.size());
    return mean > 0 ? std::sqrt(mean) / root_mean_square(exact_) : 0;
  }

  std::string describe(const Tensor& values, const Unexplained& left) const {
    const Doubles differences = left.differences.values<double>();
    const auto worst =
        std::ranges::max_element(differences, {}, [](double apart) { return std::abs(apart); });
    const std::int64_t index = worst - differences.begin();
    const double error = std::abs(*worst);
    const double size = std::abs(exact_.get(index));
    const double limit = std::isfinite(error) ? grown().absolute + stated_.relative * size : 0;
    const bool is_cut = exact_.dtype() == DType::f64 && size >= 0x1p53 && error < size * 0x1p-50;
    return fmt::format(
        "{}, in {}. The worst is {}{} = {:.20g}, where {:.20g} is expected.{}",
        limit > 0
            ? fmt::format("its error is up to {} times the tolerance", times_text(error / limit))
            : "its integers differ from the reference's",
        share_text(static_cast<std::int64_t>(left.count), exact_.size(), "value"), name_,
        index_text(index, standard_.buffer.shape), whole_at(values, index), whole_at(exact_, index),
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
  Tolerance stated_;
  bool is_stress_;
};

}  // namespace

std::unique_ptr<Judge> integer_judge(Standard standard) {
  return std::make_unique<IntegerJudge>(std::move(standard));
}

}  // namespace kernelproof
