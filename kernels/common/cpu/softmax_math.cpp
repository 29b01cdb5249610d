// Highway compiles this file once per instruction set.
#include "kernels/common/cpu/softmax_math.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/cpu/softmax_math.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/cache_control.h>

#include "kernels/common/cpu/softmax_vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace kernelproof::softmax::HWY_NAMESPACE {
namespace {

// A tile that is all masked has terms of zero.
Exponential<> exponential_below(float max) { return {max == mask ? 0 : max}; }

Moments tile_moments(const float* input, Index size, float* terms) {
  const float max = max_of(input, size);
  return {max, sum_of(input, terms, size, input + piece, mask, exponential_below(max))};
}

Moments merge_moments(const float* maxima, const float* sums, Index tiles, float* factors) {
  const Exponential<> exponential{max_of(maxima, tiles)};
  double total = 0;
  for (Index at = 0; at < tiles; at += lanes) {
    const Index count = std::min(lanes, tiles - at);
    const Vector weights = exponential(load_part(maxima + at, count, mask));
    store_part(weights, factors + at, count);
    total += hn::GetLane(hn::SumOfLanes(d, hn::Mul(weights, load_part(sums + at, count, 0))));
  }
  const auto sum = static_cast<float>(total);
  for (Index tile = 0; tile < tiles; ++tile) factors[tile] /= sum;
  return {exponential.max, sum};
}

struct Probability {
  Exponential<> exponential;
  Scaled scaled;
  HWY_INLINE Vector operator()(Vector x) const { return scaled(exponential(x)); }
};

template <bool PastCache, class Map>
HWY_INLINE void write_mapped(const float* from, float* output, Index size, Map map) {
  if (!PastCache || size % stride != 0 || reinterpret_cast<std::uintptr_t>(output) % 64 != 0)
    return transform(from, output, size, map, Ahead{from + piece, output + piece});
  for (Index first = 0; first < size; first += stride) {
    prefetch(from + first + piece);
#pragma GCC unroll 4
    for (Index at = first; at < first + stride; at += lanes)
      store_past_cache(map(load(from + at)), output + at);
  }
}

template <bool PastCache>
void write_tile(const float* input, const float* terms, float* output, Index size, Scaling by) {
  if (terms != nullptr) return write_mapped<PastCache>(terms, output, size, Scaled{by.factor});
  write_mapped<PastCache>(input, output, size, Probability{exponential_below(by.max), {by.factor}});
}

void flush() { hwy::FlushStream(); }

}  // namespace

const VectorMath* functions() {
  static constexpr VectorMath all = {&tile_moments, &merge_moments, &write_tile<false>,
                                     &write_tile<true>, &flush};
  return &all;
}

}  // namespace kernelproof::softmax::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof::softmax {

HWY_EXPORT(functions);

const VectorMath& vector_math() { return *HWY_DYNAMIC_DISPATCH(functions)(); }

}  // namespace kernelproof::softmax
#endif
