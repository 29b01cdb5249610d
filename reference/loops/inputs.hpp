// Loops that look at one tensor, and that change inputs. See all.hpp.

KERNELPROOF_LOOP Magnitude magnitude(Doubles values) {
  Wide squares = all(0), largest = all(0);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Abs(finite_or_zero(place.load(values.data())));
    squares = hn::MulAdd(size, size, squares);
    largest = hn::Max(largest, size);
  });
  return {sum_of_lanes(squares), max_of_lanes(largest)};
}

KERNELPROOF_LOOP ValueRange range(Doubles values) {
  Wide below = all(-INFINITY), high = below, numbers = all(0), finite = all(0);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide value = place.load(values.data(), NAN);
    const auto is_number = hn::Eq(value, value);
    below = hn::IfThenElse(is_number, hn::Max(below, hn::Neg(value)), below);
    high = hn::IfThenElse(is_number, hn::Max(high, value), high);
    numbers = counted(numbers, is_number);
    finite = counted(finite, is_finite(value));
  });
  return {-max_of_lanes(below), max_of_lanes(high), sum_of_lanes(numbers), sum_of_lanes(finite)};
}

KERNELPROOF_LOOP Count count_fractions(Doubles values, FloatFormat format) {
  const Wide two_units = all(4 * format.roundoff());
  Wide count = all(0);
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Abs(finite_or_zero(place.load(values.data())));
    const Wide grid = hn::Max(hn::Mul(two_units, binade_start(size)), all(1));
    count = counted(count, hn::Gt(size, hn::Mul(hn::Floor(hn::Div(size, grid)), grid)));
  });
  return {sum_of_lanes(count)};
}

KERNELPROOF_LOOP void nudge(std::span<double> values, const double* units, double most,
                            double least_normal) {
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    const Wide value = place.load(values.data());
    const Wide unit = units != nullptr ? place.load(units) : all(1);
    const Wide share = hn::Sub(hn::Mul(all(2), unit), all(1));
    const Wide size = hn::CopySignToAbs(hn::Max(hn::Abs(value), all(least_normal)), value);
    const Wide moved = hn::Add(value, hn::Mul(hn::Mul(all(most), share), size));
    place.store(hn::IfThenElse(hn::Eq(finite_or_zero(value), all(0)), value, moved), values.data());
  });
}

KERNELPROOF_LOOP void change(std::span<double> values, InputChange kind, const double* units,
                             double factor) {
  for_each_vector(values.size(), [&](auto place) HWY_ATTR {
    Wide value = place.load(values.data());
    switch (kind) {
      case InputChange::mix_signs:
        value = hn::Mul(value, hn::Sub(hn::Mul(all(4), place.load(units)), all(1)));
        break;
      case InputChange::make_negative:
        value = hn::IfThenElse(hn::Gt(value, all(0)), hn::Neg(value), value);
        break;
      case InputChange::scale: value = hn::Mul(value, all(factor)); break;
      case InputChange::add_noise:
        value = hn::Add(value, hn::Sub(place.load(units), all(0.5)));
        break;
    }
    place.store(value, values.data());
  });
}
