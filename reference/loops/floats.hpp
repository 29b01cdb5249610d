// The errors of a float output, and what explains them. See all.hpp.

KERNELPROOF_LOOP void add_squares(std::span<double> sums, const double* one, const double* other,
                                  double weight) {
  for_each_vector(sums.size(), [&](auto place) HWY_ATTR {
    const Wide apart = hn::Sub(place.load(one), place.load(other));
    const Wide more = hn::Mul(finite_or_zero(hn::Mul(apart, apart)), all(weight));
    place.store(hn::Add(place.load(sums.data()), more), sums.data());
  });
}

// Zero where both are NaN, or where both overflow. A type without an infinity may saturate.
KERNELPROOF_LOOP Wide unusual_error(Wide value, Wide exact, const ErrorRule& rule) {
  const Wide size = hn::Abs(exact), largest = all(rule.largest);
  const Wide limit = hn::CopySignToAbs(largest, exact);
  const auto overflowed = rule.saturates ? hn::Or(hn::IsNaN(value), hn::Eq(value, limit))
                                         : hn::Eq(value, hn::CopySignToAbs(all(INFINITY), exact));
  const Wide plain = hn::Abs(hn::Sub(value, exact));
  Wide error = hn::IfThenElse(is_finite(value), plain, all(INFINITY));
  error = hn::IfThenElse(hn::And(overflowed, hn::Gt(size, all(rule.largest / 2))),
                         hn::Max(hn::Sub(largest, size), all(0)), error);
  // A reference that masks with its type's limit means that of the output's type.
  const auto is_mask = hn::And(hn::Eq(size, all(0x1.FFFFFFFFFFFFFp1023)),
                               hn::And(is_finite(value), hn::Gt(hn::Div(value, limit), all(0.5))));
  error = hn::IfThenZeroElse(is_mask, error);
  error =
      hn::IfThenElse(hn::IsNaN(exact), hn::IfThenZeroElse(hn::IsNaN(value), all(INFINITY)), error);
  return hn::IfThenElse(hn::And(hn::Le(size, largest), is_finite(value)), plain, error);
}

KERNELPROOF_LOOP Count find_errors(Elements of, const double* values, ErrorRule rule,
                                   double* errors) {
  // A large input makes results underflow, and honest float32 code may flush those to zero.
  const Wide flushed = all(rule.is_stress ? 128 * 0x1p-126 : 0);
  Wide left_out = all(0);
  for_each_vector(of.size(), [&](auto place) HWY_ATTR {
    const Wide value = place.load(values), exact = place.load(of.exact.data());
    const Wide control = of.control != nullptr ? place.load(of.control) : all(0);
    const auto is_in_range =
        hn::And(hn::Le(hn::Abs(exact), all(rule.largest_judged)), is_finite(control));
    Wide error = hn::Abs(hn::Sub(value, exact));
    if (!all_true(hn::And(is_in_range, is_finite(value)))) {
      error = unusual_error(value, exact, rule);
      if (rule.is_stress) error = hn::IfThenElseZero(is_in_range, error);
      // The gaps of a slice are NaN.
      left_out = counted(left_out, rule.is_stress ? hn::Not(is_in_range) : hn::IsNaN(exact));
    }
    place.store(hn::IfThenZeroElse(hn::Lt(error, flushed), error), errors);
  });
  return {sum_of_lanes(left_out)};
}

// An error of zero or of infinity is that multiple of anything.
KERNELPROOF_LOOP Wide multiple(Wide error, Wide unit) {
  return hn::IfThenElse(hn::Eq(finite_or_zero(error), all(0)), error, hn::Div(error, unit));
}

KERNELPROOF_LOOP Wide allowed_at(Wide size, Tolerance tolerance) {
  return hn::Add(all(tolerance.absolute), hn::Mul(all(tolerance.relative), size));
}

KERNELPROOF_LOOP Magnitude by_tolerance(Elements of, Tolerance stated, double largest,
                                        Multiples into) {
  Wide worst = all(0);
  for_each_vector(of.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Min(hn::Abs(place.load(of.exact.data())), all(largest));
    const Wide of_worst = multiple(place.load(of.errors), allowed_at(size, stated));
    place.store(all(0), into.of_mean);
    place.store(of_worst, into.of_worst);
    worst = hn::Max(worst, of_worst);
  });
  return {0, max_of_lanes(worst)};
}

// docs/reference/judge.md lists the squares that a scale is made of.
KERNELPROOF_LOOP Magnitude by_rounding(Elements of, RoundingRule rule, Multiples into) {
  const Wide unit = all(2 * rule.format.roundoff());
  const Wide least_normal = all(rule.format.least_normal());
  const Wide least = all(rule.format.least_value());
  const Wide per_rms = all(1 / rule.limits.rms), per_worst = all(1 / rule.limits.worst);
  const bool forgives = rule.forgiven.absolute > 0 || rule.forgiven.relative > 0;
  Wide squares = all(0), worst = all(0);
  for_each_vector(of.size(), [&](auto place) HWY_ATTR {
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
    if (rule.pooled != nullptr) square = hn::Add(square, by_binade(rule.pooled, exact));
    const Wide scale = finite_or_zero(hn::Sqrt(square));

    const Wide size = hn::Min(hn::Abs(exact), all(rule.largest));
    Wide error = place.load(of.errors);
    if (forgives) {
      const Wide allowed = allowed_at(hn::Max(size, median), rule.forgiven);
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

KERNELPROOF_LOOP Norms norms(Elements of, double limit) {
  Wide errors = all(0), sizes = all(0), largest = all(0);
  for_each_vector(of.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Abs(place.load(of.exact.data()));
    const Wide error = place.load(of.errors);
    const auto counts = hn::Lt(size, all(limit));
    errors = hn::Add(errors, hn::IfThenElseZero(counts, hn::Mul(error, error)));
    sizes = hn::Add(sizes, hn::IfThenElseZero(counts, hn::Mul(size, size)));
    largest = hn::Max(largest, error);
  });
  return {{sum_of_lanes(errors), max_of_lanes(largest)}, sum_of_lanes(sizes)};
}
