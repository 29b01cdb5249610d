// What the harness's loops over float64 are made of. Highway includes this file once for each
// instruction set. The kernels do not use it. bench/devices/cuda/lanes.cuh has its names for a GPU.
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

using DoubleLanes = hn::CappedTag<double, 8>;
using Wide = hn::Vec<DoubleLanes>;
using Which = hn::Mask<DoubleLanes>;
constexpr DoubleLanes f64;
constexpr hn::RebindToSigned<DoubleLanes> i64;
constexpr hn::RebindToUnsigned<DoubleLanes> u64;

HWY_INLINE Wide all(double value) { return hn::Set(f64, value); }
HWY_INLINE double sum_of_lanes(Wide v) { return hn::GetLane(hn::SumOfLanes(f64, v)); }
HWY_INLINE double max_of_lanes(Wide v) { return hn::GetLane(hn::MaxOfLanes(f64, v)); }
HWY_INLINE bool all_true(Which lanes) { return hn::AllTrue(f64, lanes); }
HWY_INLINE Wide counted(Wide count, Which lanes) {
  return hn::Add(count, hn::IfThenElseZero(lanes, all(1)));
}
HWY_INLINE Which is_finite(Wide v) { return hn::Lt(hn::Abs(v), all(INFINITY)); }
HWY_INLINE Wide finite_or_zero(Wide v) { return hn::IfThenElseZero(is_finite(v), v); }
/// The power of two at or below the size of a normal value.
HWY_INLINE Wide binade_start(Wide v) { return hn::And(v, all(INFINITY)); }
/// The table's entry for the exponent field of each value.
HWY_INLINE Wide by_binade(const double* table, Wide v) {
  const auto binade = hn::ShiftRight<52>(hn::BitCast(u64, hn::Abs(v)));
  return hn::GatherIndex(f64, table, hn::BitCast(i64, binade));
}
/// The last 32 of its bits, as a number.
HWY_INLINE Wide low_word(Wide v) {
  const Wide low = hn::And(v, hn::BitCast(f64, hn::Set(u64, 0xFFFFFFFFU)));
  return hn::Sub(hn::Or(low, all(0x1p52)), all(0x1p52));
}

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
