// Highway compiles this file once per instruction set.
#include "reference/judge/float_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/judge/float_loops.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include "core/vectors/doubles.hpp"

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {
namespace {

Magnitude magnitude(std::span<const double> values) {
  Wide squares = all(0), largest = all(0);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Abs(finite_or_zero(place.load(values.data())));
    squares = hn::MulAdd(size, size, squares);
    largest = hn::Max(largest, size);
  });
  return {sum_of_lanes(squares), max_of_lanes(largest)};
}

void nudge(std::span<double> values, const double* units, double most, double least_normal) {
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide value = place.load(values.data());
    const Wide share = hn::Sub(hn::Mul(all(2), place.load(units)), all(1));
    const Wide size = hn::CopySignToAbs(hn::Max(hn::Abs(value), all(least_normal)), value);
    const Wide moved = hn::Add(value, hn::Mul(hn::Mul(all(most), share), size));
    place.store(hn::IfThenElse(hn::Eq(finite_or_zero(value), all(0)), value, moved), values.data());
  });
}

void add_squares(std::span<double> sums, const double* one, const double* other, double weight) {
  for_each_vector(sums.size(), [&](auto place) HWY_ATTR {
    const Wide apart = hn::Sub(place.load(one), place.load(other));
    const Wide more = hn::Mul(finite_or_zero(hn::Mul(apart, apart)), all(weight));
    place.store(hn::Add(place.load(sums.data()), more), sums.data());
  });
}

bool plain_errors(const double* values, const Elements& of, double largest, double flushed,
                  double* errors) {
  const double* const control = of.control != nullptr ? of.control : values;
  const double* const exact = of.exact.data();
  auto plain = hn::Eq(all(0), all(0));
  for_each_vector(of.exact.size(), [&](auto place) HWY_ATTR {
    const Wide error = hn::Abs(hn::Sub(place.load(values), place.load(exact)));
    const auto finite = hn::Lt(hn::Add(error, hn::Abs(place.load(control))), all(INFINITY));
    plain = hn::And(plain, hn::And(finite, hn::Le(hn::Abs(place.load(exact)), all(largest))));
    place.store(hn::IfThenZeroElse(hn::Lt(error, all(flushed)), error), errors);
  });
  return hn::AllTrue(f64, plain);
}

// An error of zero or of infinity is that multiple of anything.
HWY_INLINE Wide multiple(Wide error, Wide unit) {
  return hn::IfThenElse(hn::Eq(finite_or_zero(error), all(0)), error, hn::Div(error, unit));
}

Magnitude by_tolerance(const Elements& of, Tolerance stated, double largest, Multiples into) {
  Wide worst = all(0);
  for_each_vector(of.exact.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Min(hn::Abs(place.load(of.exact.data())), all(largest));
    const Wide allowed = hn::Add(all(stated.absolute), hn::Mul(all(stated.relative), size));
    const Wide of_worst = multiple(place.load(of.errors), allowed);
    place.store(all(0), into.of_mean);
    place.store(of_worst, into.of_worst);
    worst = hn::Max(worst, of_worst);
  });
  return {0, max_of_lanes(worst)};
}

// docs/reference/judge.md lists the squares that a scale is made of.
Magnitude by_rounding(const Elements& given, const RoundingRule& given_rule, Multiples into) {
  const Elements of = given;  // No store can change these copies, so they stay in registers.
  const RoundingRule rule = given_rule;
  const Wide unit = all(2 * rule.format.roundoff());
  const Wide least_normal = all(std::ldexp(1.0, rule.format.least_exponent));
  const Wide least = all(rule.format.least_value());
  const Wide per_rms = all(1 / rule.limits.rms), per_worst = all(1 / rule.limits.worst);
  Wide squares = all(0), worst = all(0);
  for_each_vector(of.exact.size(), [&](auto place) HWY_ATTR {
    const Wide exact = place.load(of.exact.data());
    const Wide median = of.medians != nullptr ? place.load(of.medians) : all(0);
    const Wide rounded_at = hn::Max(hn::Max(hn::Abs(finite_or_zero(exact)), median), least_normal);
    const Wide step = hn::Mul(unit, binade_start(hn::Min(rounded_at, all(rule.format.largest))));
    Wide square = hn::Mul(hn::Mul(step, step), all(1.0 / 12));
    if (of.control != nullptr) {
      const Wide apart = hn::Sub(place.load(of.control), exact);
      square = hn::Add(square, finite_or_zero(hn::Mul(apart, apart)));
    }
    if (of.moves != nullptr) square = hn::Add(square, place.load(of.moves));
    if (rule.pooled != nullptr) {
      const hn::RebindToUnsigned<Doubles> u64;
      const auto binade = hn::ShiftRight<52>(hn::BitCast(u64, hn::Abs(exact)));
      square = hn::Add(square, hn::GatherIndex(f64, rule.pooled, hn::BitCast(i64, binade)));
    }
    const Wide scale = finite_or_zero(hn::Sqrt(square));

    const Wide size = hn::Min(hn::Abs(exact), all(rule.largest));
    Wide error = place.load(of.errors);
    if (rule.forgiven != nullptr) {
      const Wide allowed = hn::Add(all(rule.forgiven->absolute),
                                   hn::Mul(all(rule.forgiven->relative), hn::Max(size, median)));
      error = hn::IfThenZeroElse(hn::Le(error, hn::Min(allowed, all(0x1p1023))), error);
    }
    const Wide floor = all(rule.floor);
    const Wide plain = hn::Add(hn::Add(hn::Mul(floor, size), hn::Mul(floor, median)), least);
    const Wide of_mean = multiple(error, hn::Max(scale, hn::Mul(plain, per_rms)));
    const Wide of_worst = multiple(error, hn::Max(scale, hn::Mul(plain, per_worst)));
    place.store(of_mean, into.of_mean);
    place.store(of_worst, into.of_worst);
    squares = hn::MulAdd(of_mean, of_mean, squares);
    worst = hn::Max(worst, of_worst);
  });
  return {sum_of_lanes(squares), max_of_lanes(worst)};
}

Norms norms(const Elements& of, double limit) {
  Wide errors = all(0), sizes = all(0), largest = all(0);
  for_each_vector(of.exact.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Abs(place.load(of.exact.data()));
    const Wide error = place.load(of.errors);
    const auto counts = hn::Lt(size, all(limit));
    errors = hn::Add(errors, hn::IfThenElseZero(counts, hn::Mul(error, error)));
    sizes = hn::Add(sizes, hn::IfThenElseZero(counts, hn::Mul(size, size)));
    largest = hn::Max(largest, error);
  });
  return {{sum_of_lanes(errors), max_of_lanes(largest)}, sum_of_lanes(sizes)};
}

}  // namespace

const FloatLoops* all_float_loops() {
  static constexpr FloatLoops loops = {&magnitude,    &nudge,       &add_squares, &plain_errors,
                                       &by_tolerance, &by_rounding, &norms};
  return &loops;
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(all_float_loops);

const FloatLoops& float_loops() { return *HWY_DYNAMIC_DISPATCH(all_float_loops)(); }

}  // namespace kernelproof
#endif
