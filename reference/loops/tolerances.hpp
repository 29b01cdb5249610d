// Loops that hold values to a plain tolerance. See all.hpp.

KERNELPROOF_LOOP TallySums tally(Doubles values, const double* expected, Tolerance tolerance,
                                 FloatFormat narrow) {
  const Wide least = all(narrow.least_normal());
  Wide misses = all(0), squares = misses, sizes = misses, steps = misses, fourths = misses,
       largest = misses, used = misses;
  // The same infinity on both sides passes, and adds to no sum.
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide value = place.load(values.data(), INFINITY), exact = place.load(expected, INFINITY);
    const Wide size = hn::Abs(finite_or_zero(exact));
    const Wide error = hn::IfThenZeroElse(hn::Eq(value, exact), hn::Abs(hn::Sub(value, exact)));
    const Wide allowed = allowed_at(size, tolerance);
    misses = counted(misses, hn::Not(hn::And(hn::Le(error, allowed), is_finite(error))));
    squares = hn::MulAdd(error, error, squares);
    sizes = hn::MulAdd(size, size, sizes);
    largest = hn::Max(largest, error);
    used = hn::Max(used, hn::IfThenElseZero(hn::Gt(error, all(0)), hn::Div(error, allowed)));
    if (narrow.fraction_bits == 0) return;
    const Wide start = hn::IfThenElseZero(is_finite(exact), hn::Max(binade_start(size), least));
    const Wide square = hn::Mul(start, start);
    steps = hn::Add(steps, square);
    fourths = hn::MulAdd(square, square, fourths);
  });
  const double unit = 4 * narrow.roundoff() * narrow.roundoff() / 12;
  return {sum_of_lanes(misses),
          {{sum_of_lanes(squares), max_of_lanes(largest)}, sum_of_lanes(sizes)},
          unit * sum_of_lanes(steps),
          unit * unit * sum_of_lanes(fourths),
          max_of_lanes(used)};
}

KERNELPROOF_LOOP Count count_apart(Doubles values, const double* exact, Tolerance tolerance) {
  Wide count = all(0);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide error = hn::Abs(hn::Sub(place.load(values.data()), place.load(exact)));
    const Wide allowed = allowed_at(hn::Abs(place.load(exact)), tolerance);
    count = counted(count, hn::Gt(finite_or_zero(error), allowed));
  });
  return {sum_of_lanes(count)};
}

KERNELPROOF_LOOP Count count_unequal(Doubles values, const double* other) {
  Wide count = all(0);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide value = place.load(values.data());
    count = counted(count, hn::Not(hn::Or(hn::Eq(value, place.load(other)), hn::IsNaN(value))));
  });
  return {sum_of_lanes(count)};
}

KERNELPROOF_LOOP Count count_unsure(Doubles values, const double* gated, Tolerance tolerance,
                                    double used) {
  Wide count = all(0);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide value = place.load(values.data()), right = place.load(gated);
    const Wide least_expected =
        hn::Div(hn::Max(hn::Sub(hn::Abs(right), all(tolerance.absolute)), all(0)),
                all(1 + tolerance.relative));
    const Wide left = hn::Mul(all(1 - used), allowed_at(least_expected, tolerance));
    const auto is_near = hn::And(is_finite(right), hn::Le(hn::Abs(hn::Sub(value, right)), left));
    count = counted(count, hn::Not(hn::Or(hn::Eq(value, right), is_near)));
  });
  return {sum_of_lanes(count)};
}
