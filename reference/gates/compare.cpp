#include "reference/gates/compare.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/dtype.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t block_size = 512;
constexpr std::size_t lanes = 4;

using Block = std::array<double, block_size>;
using Totals = TensorComparer::Totals;

struct Rule {
  Tolerance tolerance;
  bool exact = false;
  bool masks = false;
  double ulp_floor = 1;
  double ulps_per_power = 0;  // 0 for integers, whose unit is 1.
  bool is_complex = false;
};

Rule rule_for(DType reference, DType actual, const Criterion& criterion) {
  if (!is_float(reference) || !is_float(actual)) return {};
  const FloatFormat format = float_format(actual);
  return {tolerance_for(reference, actual, criterion),
          criterion.exact,
          criterion.masks && !criterion.exact && !criterion.is_complex,
          std::ldexp(1.0, actual == DType::f16 ? -10 : format.least_exponent),
          std::ldexp(1.0, format.fraction_bits),
          criterion.is_complex};
}

long double whole_value(DType dtype, const std::byte* from, std::size_t index) {
  return with_type(dtype, [&]<class T>(T /*zero*/) -> long double {
    if constexpr (std::is_class_v<T>) {
      return static_cast<float>(reinterpret_cast<const T*>(from)[index]);
    } else {
      return reinterpret_cast<const T*>(from)[index];
    }
  });
}

// `target` is what a bit-exact element holds. Elements outside [first, end) count for nothing.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__)
__attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#endif
Totals
sum_up(const Block& reference, const Block& target, const Block& actual, std::size_t first,
       std::size_t end, const Rule& rule) {
  using Values = double __attribute__((vector_size(lanes * sizeof(double))));
  using Bits = std::int64_t __attribute__((vector_size(sizeof(Values))));
  // Comparisons give -1 in each lane where they hold.
  Bits differing{}, misses{}, non_finite{}, unbounded{}, measured{}, past_1ulp{}, past_4ulp{},
      masks{};
  Values squares{}, reference_squares{}, cross{}, max_abs{}, max_ulp{}, peak{}, used{};
  const double half_level = rule.masks ? half_mask : NAN;
  const double wide_level = rule.masks ? wide_mask : NAN;
  for (std::size_t at = first / lanes * lanes; at < end; at += lanes) {
    Values r;
    Values t;
    Values a;
    std::memcpy(&r, &reference[at], sizeof r);
    std::memcpy(&t, &target[at], sizeof t);
    std::memcpy(&a, &actual[at], sizeof a);
    const Bits index = Bits{0, 1, 2, 3} + static_cast<std::int64_t>(at);
    const Bits counts =
        (index >= static_cast<std::int64_t>(first)) & (index < static_cast<std::int64_t>(end));
    const Bits differs = counts & (Bits(t) != Bits(a));
    const Bits finite = Values(Bits(a) & INT64_MAX) < INFINITY;
    const Bits mask = (r == half_level) | (r <= wide_level);
    const Bits masked = mask & (a <= half_level) & finite;
    const Bits regular = counts & finite & (Values(Bits(r) & INT64_MAX) < INFINITY) & ~mask;
    const Bits broken = counts & ~regular & ~masked & (r != a);
    const auto size = Values(Bits(r) & INT64_MAX & regular);
    const auto error = Values(Bits(r - a) & INT64_MAX & regular);
    const auto power =
        Values(Bits(size > rule.ulp_floor ? size : rule.ulp_floor) & 0x7FF0000000000000);
    const Values ulps = rule.ulps_per_power > 0 ? error / power * rule.ulps_per_power : error;
    Values scale = size;
    if (rule.is_complex) {
      const auto other = Values(Bits(Values{r[1], r[0], r[3], r[2]}) & INT64_MAX);
      scale = ((other > size) & (other < INFINITY)) ? other : size;
    }
    const Values allowed = rule.tolerance.absolute + rule.tolerance.relative * scale;
    const Values share = error / allowed;
    differing -= differs;
    misses -= broken | (rule.exact ? differs : error > allowed);
    non_finite -= counts & ~finite;
    unbounded -= broken;
    measured -= regular;
    masks -= counts & mask & ~broken;
    cross += Values(Bits(r * (a - r)) & regular);
    past_1ulp -= broken | (ulps > 1);
    past_4ulp -= broken | (ulps > 4);
    squares += error * error;
    reference_squares += size * size;
    max_abs = error > max_abs ? error : max_abs;
    max_ulp = ulps > max_ulp ? ulps : max_ulp;
    peak = size > peak ? size : peak;
    used = share > used ? share : used;
  }
  const auto sum = [](const auto& v) { return static_cast<double>(v[0] + v[1] + v[2] + v[3]); };
  const auto top = [](const Values& v) { return std::max({v[0], v[1], v[2], v[3]}); };
  return {sum(differing),         sum(misses),    sum(non_finite), sum(unbounded),
          sum(measured),          sum(past_1ulp), sum(past_4ulp),  sum(squares),
          sum(reference_squares), sum(cross),     sum(masks),      top(max_abs),
          top(max_ulp),           top(peak),      top(used)};
}

void add_totals(Totals& totals, const Totals& more) {
  for (const auto member :
       {&Totals::differing, &Totals::misses, &Totals::non_finite, &Totals::unbounded,
        &Totals::measured, &Totals::past_1ulp, &Totals::past_4ulp, &Totals::squares,
        &Totals::reference_squares, &Totals::cross, &Totals::masks}) {
    totals.*member += more.*member;
  }
  for (const auto member :
       {&Totals::max_abs, &Totals::max_ulp, &Totals::peak, &Totals::tolerance_used}) {
    totals.*member = std::max(totals.*member, more.*member);
  }
}

}  // namespace

Tolerance tolerance_for(DType reference, DType actual, const Criterion& criterion) {
  if (criterion.min_psnr_db) return {INFINITY, 0};
  if (criterion.tolerance) return *criterion.tolerance;
  const auto either = [&](DType dtype) { return reference == dtype || actual == dtype; };
  if (either(DType::f8e5m2)) return {either(DType::f8e4m3) ? 0x1p-9 : 0x1p-16, 0.25};
  if (either(DType::f8e5m2fnuz)) return {0x1p-17, 0.25};
  if (either(DType::f8e4m3)) return {0x1p-9, 0.125};
  if (either(DType::f8e4m3fnuz)) return {0x1p-10, 0.125};
  if (either(DType::f8e8m0)) return {0, 0};
  if (either(DType::bf16)) return {1e-4, 1.6e-2};
  return either(DType::f16) ? Tolerance{1e-4, 2e-3} : Tolerance{1e-7, 2e-5};
}

std::string index_text(std::int64_t index, const Shape& shape) {
  Shape position(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = index % shape[axis];
    index /= shape[axis];
  }
  return fmt::format("[{}]", fmt::join(position, ", "));
}

Finding TensorFigures::finding() const {
  return {.passed = passed,
          .message = passed ? "" : name + ": " + message,
          .max_error = std::isnan(max_abs) ? 0 : max_abs,
          .tolerance_used = tolerance_used,
          .accuracy = {relative_l2}};
}

TensorComparer::TensorComparer(DType reference, DType actual, Shape shape, Criterion criterion)
    : reference_(reference), actual_(actual), shape_(std::move(shape)), criterion_(criterion) {}

void TensorComparer::add(std::span<const std::byte> reference, std::span<const std::byte> actual) {
  const Rule rule = rule_for(reference_, actual_, criterion_);
  const bool is_whole = rule.ulps_per_power == 0;
  // Nothing narrower can equal a float64 reference; the best that it can do is round it.
  const bool rounds =
      !is_whole && reference_ == DType::f64 && actual_ != DType::f64 && !criterion_.exact;
  const std::size_t elements = actual.size() / dtype_bytes(actual_);
  Block expected{};
  Block rounded{};
  Block found{};
  const Block& target = rounds ? rounded : expected;
  Tensor narrow(actual_, {1});
  for (std::size_t first = 0; first < elements; first += block_size) {
    const std::size_t count = std::min(block_size, elements - first);
    widen_all(reference_, &reference[first * dtype_bytes(reference_)], count, expected.data());
    widen_all(actual_, &actual[first * dtype_bytes(actual_)], count, found.data());
    for (std::size_t i = 0; rounds && i < count; ++i) {
      narrow.set(0, expected[i]);
      rounded[i] = narrow.get(0);
    }
    for (std::size_t i = 0; is_whole && i < count; ++i) {  // Past 2^53, a double hides differences.
      if (std::abs(found[i]) < 0x1p53 || found[i] != expected[i]) continue;
      if (whole_value(reference_, reference.data(), first + i) !=
          whole_value(actual_, actual.data(), first + i)) {
        found[i] = std::nextafter(found[i], 0);
      }
    }
    const Totals block = sum_up(expected, target, found, 0, count, rule);
    const auto locate = [&](double Totals::*member, double least) {
      std::size_t i = 0;
      while (i + 1 < count && sum_up(expected, target, found, i, i + 1, rule).*member < least) ++i;
      return Element{count_ + static_cast<std::int64_t>(i), expected[i], found[i]};
    };
    if (totals_.differing == 0 && block.differing > 0)
      first_differing_ = locate(&Totals::differing, 1);
    if (totals_.misses == 0 && block.misses > 0) first_miss_ = locate(&Totals::misses, 1);
    if (criterion_.min_psnr_db && block.max_abs > totals_.max_abs)
      worst_ = locate(&Totals::max_abs, block.max_abs);
    add_totals(totals_, block);
    count_ += static_cast<std::int64_t>(count);
  }
}

void TensorComparer::append(const TensorComparer& later) {
  const auto take = [&](Element TensorComparer::*member) {
    this->*member = later.*member;
    (this->*member).index += count_;
  };
  if (totals_.differing == 0 && later.totals_.differing > 0)
    take(&TensorComparer::first_differing_);
  if (totals_.misses == 0 && later.totals_.misses > 0) take(&TensorComparer::first_miss_);
  if (later.totals_.max_abs > totals_.max_abs) take(&TensorComparer::worst_);
  add_totals(totals_, later.totals_);
  count_ += later.count_;
}

std::string TensorComparer::describe(const Element& element) const {
  const auto text = [](double value) {
    if (std::isnan(value)) return std::string("NaN");
    return static_cast<float>(value) == value && std::abs(value) < 0x1p24
               ? fmt::format("{}", static_cast<float>(value))
               : fmt::format("{}", value);
  };
  const bool is_part = criterion_.is_complex;
  const Shape shape(shape_.begin(), shape_.end() - (is_part ? 1 : 0));
  const std::int64_t index = element.index / (is_part ? 2 : 1);
  return fmt::format("{}element {}{} is {}, but the reference has {}",
                     !is_part                 ? ""
                     : element.index % 2 == 0 ? "the real part of "
                                              : "the imaginary part of ",
                     index, shape.size() > 1 ? " at " + index_text(index, shape) : "",
                     text(element.actual), text(element.reference));
}

TensorFigures TensorComparer::figures(const std::string& name) const {
  const Totals& t = totals_;
  const auto percent_without = [&](double part) {
    return count_ > 0 ? 100 * (1 - part / static_cast<double>(count_)) : 100;
  };
  const bool bounded = t.unbounded == 0;
  TensorFigures result{.name = name,
                       .zero_reference = t.peak == 0 && t.measured > 0,
                       .elements = count_,
                       .differing = static_cast<std::int64_t>(t.differing),
                       .first_differing = first_differing_.index,
                       .max_abs = bounded ? t.max_abs : INFINITY,
                       .exact_pct = percent_without(t.differing),
                       .within_1ulp_pct = percent_without(t.past_1ulp),
                       .within_4ulp_pct = percent_without(t.past_4ulp),
                       .max_ulp = bounded ? t.max_ulp : INFINITY,
                       .psnr_db = !bounded ? NAN
                                  : t.squares == 0
                                      ? INFINITY
                                      : 20 * std::log10(t.peak / std::sqrt(t.squares / t.measured)),
                       .finite_pct = percent_without(t.non_finite),
                       .reference_rms = std::sqrt(t.reference_squares / t.measured),
                       .tolerance_used = t.tolerance_used};
  result.masks = static_cast<std::int64_t>(t.masks);
  if (bounded && t.peak > 0) {
    // The squares of the smallest and the largest float64 values are out of range.
    const bool has_norm = t.reference_squares > 0 && std::isfinite(t.reference_squares);
    result.relative_l2 = has_norm ? std::sqrt(t.squares / t.reference_squares) : t.max_abs / t.peak;
    const double actual_squares = t.reference_squares + 2 * t.cross + t.squares;
    result.cosine = std::clamp((t.reference_squares + t.cross) / std::sqrt(t.reference_squares) /
                                   std::sqrt(actual_squares),
                               -1.0, 1.0);
    const double underflow = is_float(actual_) ? float_format(actual_).least_value() / 2 : 0;
    result.hopeless =
        result.relative_l2 >= hopeless_relative_l2 && std::min(t.peak, t.max_abs) > underflow;
  }
  if (t.misses > 0) {
    result.message =
        fmt::format("{} ({:.0f} of {} are off)", describe(first_miss_), t.misses, count_);
  } else if (criterion_.is_default() && result.hopeless) {
    result.message = fmt::format(
        "its values are too small for the tolerance to tell, but its relative L2 error is {:.2g}, "
        "where zeros would have 1; {}",
        result.relative_l2, describe(first_differing_));
  } else if (const auto& least = criterion_.min_psnr_db) {
    const double error_share = t.max_abs == 0 ? 0 : t.max_abs / t.peak;
    result.tolerance_used = std::max(std::pow(10, (*least - result.psnr_db) / 20),
                                     error_share / criterion_.max_error_share);
    if (result.zero_reference) {
      result.message = "the reference is all zeros, so it has no PSNR";
    } else if (!(result.psnr_db >= *least)) {
      result.message = fmt::format("its PSNR is {:.1f} dB, below {:g}; at worst, {}",
                                   result.psnr_db, *least, describe(worst_));
    } else if (error_share > criterion_.max_error_share) {
      result.message = fmt::format("{}: {:.2g} of its peak, past {:g}", describe(worst_),
                                   error_share, criterion_.max_error_share);
    }
  }
  result.passed = result.message.empty();
  return result;
}

TensorFigures unlike_shapes(const std::string& name, const Shape& reference, const Shape& actual) {
  return {.name = name,
          .message = fmt::format("its shape is {}, but the reference's is {}", shape_text(actual),
                                 shape_text(reference))};
}

TensorFigures compare_tensors(const std::string& name, const Tensor& reference,
                              const Tensor& actual, const Criterion& criterion) {
  if (reference.shape() != actual.shape())
    return unlike_shapes(name, reference.shape(), actual.shape());
  TensorComparer comparer(reference.dtype(), actual.dtype(), actual.shape(), criterion);
  comparer.add(reference.bytes(), actual.bytes());
  return comparer.figures(name);
}

}  // namespace kernelproof
