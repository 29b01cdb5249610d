// What the harness's loops over float64 are made of. Highway includes this file once for each
// instruction set. The kernels do not use it.
#if defined(KERNELPROOF_DOUBLES) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELPROOF_DOUBLES
#undef KERNELPROOF_DOUBLES
#else
#define KERNELPROOF_DOUBLES
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::CappedTag<double, 8>;
using Wide = hn::Vec<Doubles>;
constexpr Doubles f64;
constexpr hn::RebindToSigned<Doubles> i64;

HWY_INLINE Wide all(double value) { return hn::Set(f64, value); }
HWY_INLINE double sum_of_lanes(Wide v) { return hn::GetLane(hn::SumOfLanes(f64, v)); }
HWY_INLINE double max_of_lanes(Wide v) { return hn::GetLane(hn::MaxOfLanes(f64, v)); }
HWY_INLINE Wide finite_or_zero(Wide v) {
  return hn::IfThenElseZero(hn::Lt(hn::Abs(v), all(INFINITY)), v);
}
/// The power of two at or below the size of a normal value.
HWY_INLINE Wide binade_start(Wide v) { return hn::And(v, all(INFINITY)); }

/// One vector's place in arrays of the same length. The last may be short.
template <bool IsShort>
struct Place {
  HWY_INLINE Wide load(const double* from, double filler = 0) const {
    if constexpr (!IsShort) return hn::LoadU(f64, from + index);
    std::array<double, hn::MaxLanes(f64)> padded{};
    padded.fill(filler);
    std::copy_n(from + index, count, padded.data());
    return hn::LoadU(f64, padded.data());
  }
  HWY_INLINE void store(Wide values, double* to) const {
    if constexpr (!IsShort) return hn::StoreU(values, f64, to + index);
    std::array<double, hn::MaxLanes(f64)> padded{};
    hn::StoreU(values, f64, padded.data());
    std::copy_n(padded.data(), count, to + index);
  }

  std::size_t index;
  std::size_t count;
};

/// Calls `step` with each Place of `size` elements.
template <class Step>
HWY_INLINE void for_each_vector(std::size_t size, const Step& step) {
  const std::size_t lanes = hn::Lanes(f64);
  std::size_t at = 0;
  for (; at + lanes <= size; at += lanes) step(Place<false>{at, lanes});
  if (at < size) step(Place<true>{at, size - at});
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
