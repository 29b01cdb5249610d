// SplitMix64 by vectors: each number depends only on its place in the sequence.
#include <kernelproof/random.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/vectors/draws.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include "core/vectors/doubles.hpp"

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {

void draw_units(std::uint64_t state, int bits, std::span<double> into) {
  const auto mix = [&](auto z, auto shifted, std::uint64_t factor)
                       HWY_ATTR { return hn::Mul(hn::Xor(z, shifted), hn::Set(u64, factor)); };
  auto states =
      hn::Add(hn::Set(u64, state), hn::Mul(hn::Iota(u64, 1), hn::Set(u64, Random::increment)));
  const auto stride = hn::Set(u64, hn::Lanes(u64) * Random::increment);
  const Wide unit = all(1 / static_cast<double>(std::uint64_t{1} << bits));
  for_each_vector(into.size(), [&](auto place) HWY_ATTR {
    auto z = mix(states, hn::ShiftRight<30>(states), Random::first_factor);
    z = mix(z, hn::ShiftRight<27>(z), Random::second_factor);
    z = hn::ShiftRightSame(hn::Xor(z, hn::ShiftRight<31>(z)), 64 - bits);
    place.store(hn::Mul(hn::ConvertTo(f64, hn::BitCast(i64, z)), unit), into.data());
    states = hn::Add(states, stride);
  });
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(draw_units);

void Random::units(std::span<double> into, int bits) {
  HWY_DYNAMIC_DISPATCH(draw_units)(state_, bits, into);
  *this = after(into.size());
}

}  // namespace kernelproof
#endif
