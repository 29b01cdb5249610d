// Loops over the differences between integer outputs. See all.hpp.

KERNELPROOF_LOOP Wide past_multiple(Wide value, double power_of_two) {
  const Wide times = hn::Floor(hn::Mul(value, all(1 / power_of_two)));
  return hn::Sub(value, hn::Mul(times, all(power_of_two)));
}

// What each integer has beyond its nearest float64. Their last 32 bits tell, since it is small.
template <class Place>
KERNELPROOF_LOOP Wide rest_of(const Wholes& values, Place place) {
  if (values.bits == nullptr) return all(0);
  const Wide apart = hn::Sub(low_word(place.load(reinterpret_cast<const double*>(values.bits))),
                             past_multiple(place.load(values.nearest.data()), 0x1p32));
  return hn::Sub(past_multiple(hn::Add(apart, all(0x1p31)), 0x1p32), all(0x1p31));
}

KERNELPROOF_LOOP void subtract(Wholes one, Wholes other, double mark, double* differences) {
  for_each_vector(one.size(), [&](auto place) HWY_ATTR {
    const Wide a = place.load(one.nearest.data()), b = place.load(other.nearest.data());
    const Wide own_rest = rest_of(one, place), other_rest = rest_of(other, place);
    const Wide apart =
        hn::Add(hn::IfThenZeroElse(hn::Eq(a, b), hn::Sub(a, b)), hn::Sub(own_rest, other_rest));
    const auto is_mark = hn::And(hn::And(hn::Eq(a, all(mark)), hn::Eq(own_rest, all(-1))),
                                 hn::And(hn::Eq(b, all(mark)), hn::Eq(other_rest, all(0))));
    place.store(hn::IfThenZeroElse(is_mark, apart), differences);
  });
}

KERNELPROOF_LOOP Misses keep_misses(std::span<double> differences, const double* exact,
                                    Tolerance tolerance, bool is_stress) {
  Wide squares = all(0), largest = all(0), used = all(0), beyond = all(0);
  for_each_vector(differences.size(), [&](auto place) HWY_ATTR {
    const Wide size = hn::Abs(place.load(exact));
    Wide apart = place.load(differences.data());
    apart = hn::IfThenElse(hn::IsNaN(apart), all(INFINITY), apart);
    if (is_stress) apart = hn::IfThenElseZero(is_finite(size), apart);
    const Wide error = hn::Abs(apart);
    const Wide allowed = allowed_at(finite_or_zero(size), tolerance);
    squares = hn::MulAdd(error, error, squares);
    largest = hn::Max(largest, error);
    used = hn::Max(used, multiple(error, allowed));
    beyond = counted(beyond, hn::Gt(error, allowed));
    place.store(hn::IfThenElseZero(hn::Gt(error, allowed), apart), differences.data());
  });
  return {{sum_of_lanes(squares), max_of_lanes(largest)}, max_of_lanes(used), sum_of_lanes(beyond)};
}

KERNELPROOF_LOOP Count forgive(std::span<double> misses, const double* past, const double* exact,
                               double share, double typical) {
  Wide left = all(0);
  for_each_vector(misses.size(), [&](auto place) HWY_ATTR {
    const Wide miss = place.load(misses.data()), beyond = place.load(past);
    const Wide size = hn::Max(hn::Abs(finite_or_zero(place.load(exact))), all(typical));
    const auto is_between = hn::And(hn::Lt(hn::Mul(miss, beyond), all(0)),
                                    hn::Le(hn::Abs(miss), hn::Mul(all(share), size)));
    const Wide kept = hn::IfThenZeroElse(hn::Or(hn::Eq(beyond, all(0)), is_between), miss);
    left = counted(left, hn::Gt(hn::Abs(kept), all(0)));
    place.store(kept, misses.data());
  });
  return {sum_of_lanes(left)};
}
