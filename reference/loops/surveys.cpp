#include "reference/loops/surveys.hpp"

#include "core/stretch.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

template <class Test>
bool any_of_stretches(const Tensor& values, const Test& test) {
  const Loops& loops = loops_at(site_of(values));
  return any_stretch(site_of(values), values.size(),
                     [&](Stretch& at) { return test(loops, at, at.read(values)); });
}

ValueRange range_of_first(const Tensor& values) {
  Stretch at(site_of(values), 0, 1);
  at.next();
  return loops_at(at.site()).range(at.read(values));
}

}  // namespace

Magnitude magnitude_of(const Tensor& values) {
  return total_of(site_of(values), values.size(),
                  [&](Stretch& at) { return loops_at(at.site()).magnitude(at.read(values)); });
}

double root_mean_square(const Tensor& values) {
  const double size = std::sqrt(magnitude_of(values).squares / static_cast<double>(values.size()));
  return std::isfinite(size) ? size : 0;
}

ValueRange range_of(const Tensor& values) {
  return total_of(site_of(values), values.size(),
                  [&](Stretch& at) { return loops_at(at.site()).range(at.read(values)); });
}

bool has_finite_value(const Tensor& values) {
  return any_of_stretches(values, [](const Loops& loops, Stretch& /*at*/, Doubles own) {
    return loops.range(own).finite > 0;
  });
}

bool varies(const Tensor& values) {
  const ValueRange first = range_of_first(values);
  return any_of_stretches(values, [&](const Loops& loops, Stretch& /*at*/, Doubles own) {
    const ValueRange found = loops.range(own);
    return found.low < first.low || found.high > first.high;
  });
}

bool holds_whole_numbers(const Tensor& values) {
  return !any_of_stretches(values, [&](const Loops& loops, Stretch& /*at*/, Doubles own) {
    return loops.count_fractions(own, float_format(values.dtype())).count > 0;
  });
}

bool fits_in(DType dtype, const Tensor& values) {
  return !any_of_stretches(values, [&](const Loops& loops, Stretch& at, Doubles own) {
    return loops.count_unequal(own, at.rounded(own, dtype).data()).count > 0;
  });
}

bool is_all_poison(const Tensor& values) {
  const Site site = site_of(values);
  std::byte first{};
  transfer(on_host, &first, site, address_of(values), 1);
  return first == poison_byte &&
         same_bits(values, filled(values.dtype(), values.shape(), poison_byte, site));
}

}  // namespace kernelproof
