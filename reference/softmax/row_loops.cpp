// Highway compiles this file once per instruction set.
#include "reference/softmax/row_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/softmax/row_loops.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/contrib/math/math-inl.h>

#include "core/vectors/doubles.hpp"

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {

softmax::ExactMoments exponentiate_row(std::span<double> values) {
  Wide largest = all(-INFINITY);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    largest = hn::Max(largest, place.load(values.data(), -INFINITY));
  });
  const double max = max_of_lanes(largest);
  Wide sums = all(0);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide x = place.load(values.data(), -INFINITY);
    const Wide below = hn::IfThenElse(hn::IsInf(x), all(-INFINITY), hn::Sub(x, all(max)));
    // Exp gives zero for a NaN. Below this bound it would make subnormals, which are slow.
    const Wide term = hn::IfThenElse(
        hn::IsNaN(below), below,
        hn::IfThenElseZero(hn::Gt(below, all(-700)), hn::Exp(f64, hn::Max(below, all(-700)))));
    place.store(term, values.data());
    sums = hn::Add(sums, term);
  });
  return {max, sum_of_lanes(sums)};
}

bool all_probabilities(std::span<const double> inputs, std::span<const double> outputs) {
  auto all_are = hn::Eq(all(0), all(0));
  for_each_vector(outputs.size(), [&](auto place) HWY_ATTR {
    const Wide most = hn::IfThenZeroElse(hn::IsInf(place.load(inputs.data())), all(0x1p1000));
    const Wide y = place.load(outputs.data());
    all_are = hn::And(all_are, hn::And(hn::Ge(y, all(0)), hn::Le(y, most)));
  });
  return hn::AllTrue(f64, all_are);
}

double sum_row(std::span<const double> values) {
  Wide sums = all(0);
  for_each_vector(values.size(),
                  [&](auto place) HWY_ATTR { sums = hn::Add(sums, place.load(values.data())); });
  return sum_of_lanes(sums);
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(exponentiate_row);
HWY_EXPORT(all_probabilities);
HWY_EXPORT(sum_row);

softmax::ExactMoments softmax::exponentiate(std::span<double> values) {
  return HWY_DYNAMIC_DISPATCH(exponentiate_row)(values);
}

bool softmax::are_probabilities(std::span<const double> inputs, std::span<const double> outputs) {
  return HWY_DYNAMIC_DISPATCH(all_probabilities)(inputs, outputs);
}

double softmax::sum_of(std::span<const double> values) {
  return HWY_DYNAMIC_DISPATCH(sum_row)(values);
}

}  // namespace kernelproof
#endif
