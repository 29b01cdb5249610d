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

Moments tile_moments(const float* input, Index size) {
  const float max = max_of(input, size);
  if (max == mask) return {mask, 0};
  return {max, sum_of(input, nullptr, size, input + piece, mask, Exponential<>{max})};
}

Moments merge_moments(const float* maxima, const float* sums, Index tiles) {
  const Exponential<> exponential{max_of(maxima, tiles)};
  double total = 0;
  for (Index at = 0; at < tiles; at += lanes) {
    const Index count = std::min(lanes, tiles - at);
    const Vector weights = exponential(load_part(maxima + at, count, mask));
    total += hn::GetLane(hn::SumOfLanes(d, hn::Mul(weights, load_part(sums + at, count, 0))));
  }
  return {exponential.max, static_cast<float>(total)};
}

struct Probability {
  Exponential<> exponential;
  Scaled scaled;
  HWY_INLINE Vector operator()(Vector x) const { return scaled(exponential(x)); }
};

void write_tile(const float* input, float* output, Index size, Moments row) {
  transform(input, output, size, Probability{{row.max}, {1 / row.sum}},
            Ahead{input + piece, output + piece});
}

void write_tile_past_cache(const float* input, float* output, Index size, Moments row) {
  if (size % stride != 0 || reinterpret_cast<std::uintptr_t>(output) % 64 != 0)
    return write_tile(input, output, size, row);
  const Probability probability{{row.max}, {1 / row.sum}};
  for (Index first = 0; first < size; first += stride) {
    prefetch(input + first + piece);
#pragma GCC unroll 4
    for (Index at = first; at < first + stride; at += lanes)
      store_past_cache(probability(load(input + at)), output + at);
  }
}

void flush() { hwy::FlushStream(); }

}  // namespace

const VectorMath* functions() {
  static constexpr VectorMath all = {&tile_moments, &merge_moments, &write_tile,
                                     &write_tile_past_cache, &flush};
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
