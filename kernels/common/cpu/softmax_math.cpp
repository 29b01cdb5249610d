// Highway compiles this file once per instruction set.
//
// Element i of a row always goes to lane i mod N and to the same accumulator, so sums have one
// order. They are kept in float32 for up to 1,024 elements, and in float64 across those pieces.
// Each pass prefetches what a later pass will need, so that memory is busy during the arithmetic.
#include "kernels/common/cpu/softmax_math.hpp"

#include <array>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/common/cpu/softmax_math.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kernelproof::softmax::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
using Index = std::int64_t;

constexpr Floats d;
constexpr Index lanes = hn::MaxLanes(d);
constexpr Index stride = 4 * lanes;
constexpr Index line = 16;  // Floats in a cache line.
constexpr Index piece = 1024;
constexpr float mask = -std::numeric_limits<float>::infinity();

// exp(x) for x <= 0; exactly 1 at 0, and exactly 0 below -87 and for -inf. Its relative error is
// under 4e-7 + 1e-7 |x|.
HWY_INLINE Vector exp_negative(Vector x) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // AVX-512 has instructions for t - floor(t) and for p * 2^floor(t), which Highway does not offer.
  const Vector t = hn::Mul(x, hn::Set(d, 1.44269504F));
  const Vector r{_mm512_reduce_ps(t.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
  // A minimax fit of 2^r for 0 <= r < 1.
  Vector p = hn::MulAdd(hn::Set(d, 0.00186713083F), r, hn::Set(d, 0.00901702851F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.0557999146F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.24016445F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.693151312F));
  p = hn::MulAdd(p, r, hn::Set(d, 1.0F));
  return Vector{_mm512_maskz_scalef_ps(hn::Gt(x, hn::Set(d, -87.0F)).raw, p.raw, t.raw)};
#else
  // Adding 1.5 * 2^23 rounds x / ln 2 to an integer n, which is left in the low bits.
  const Vector rounder = hn::Set(d, 0x1.8p23F);
  const Vector shifted = hn::MulAdd(x, hn::Set(d, 1.44269504F), rounder);
  const Vector n = hn::Sub(shifted, rounder);
#if HWY_NATIVE_FMA
  const Vector r = hn::NegMulAdd(n, hn::Set(d, 0.693147181F), x);
#else
  const Vector r =
      hn::NegMulAdd(n, hn::Set(d, -2.12194440e-4F), hn::NegMulAdd(n, hn::Set(d, 0.693359375F), x));
#endif
  // A minimax fit of exp(r) for |r| <= ln 2 / 2.
  Vector p = hn::MulAdd(hn::Set(d, 0.00829031207F), r, hn::Set(d, 0.0418979644F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.166676364F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.499991493F));
  p = hn::MulAdd(p, r, hn::Set(d, 0.999999707F));
  p = hn::MulAdd(p, r, hn::Set(d, 1.0F));
  const hn::RebindToSigned<Floats> words;
  const auto scaled =
      hn::Add(hn::BitCast(words, p), hn::ShiftLeft<23>(hn::BitCast(words, shifted)));
  return hn::IfThenElseZero(hn::Gt(x, hn::Set(d, -87.0F)), hn::BitCast(d, scaled));
#endif
}

HWY_INLINE Vector load_part(const float* from, Index count, float filler) {
#if HWY_MEM_OPS_MIGHT_FAULT
  std::array<float, lanes> padded{};
  padded.fill(filler);
  std::memcpy(padded.data(), from, count * sizeof(float));
  return hn::LoadU(d, padded.data());
#else
  const auto wanted = hn::FirstN(d, count);
  return hn::IfThenElse(wanted, hn::MaskedLoad(wanted, d, from), hn::Set(d, filler));
#endif
}

HWY_INLINE void store_part(Vector values, float* to, Index count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  std::array<float, lanes> padded{};
  hn::StoreU(values, d, padded.data());
  std::memcpy(to, padded.data(), count * sizeof(float));
#else
  hn::BlendedStore(values, hn::FirstN(d, count), d, to);
#endif
}

// Prefetches never fault, so `from` may lie past the end of its buffer.
HWY_INLINE void prefetch_stride(const float* from) {
#pragma GCC unroll 4
  for (Index i = 0; i < stride; i += line) __builtin_prefetch(from + i, 0, 3);
}

// What a pass prefetches in step with its own elements; null for nothing.
struct Ahead {
  const float* first = nullptr;
  const float* second = nullptr;
};

// Maps each vector of `from`, stores the results if `to` is given, and folds them into four
// accumulators that start as `identity`. A short last vector is padded with `filler`.
template <class Map, class Fold>
HWY_INLINE Vector sweep(const float* from, float* to, Index size, Ahead ahead, float filler,
                        Map map, float identity, Fold fold) {
  const auto step = [&](Index at, Vector total) HWY_ATTR {
    const Vector mapped = map(hn::LoadU(d, from + at));
    if (to != nullptr) hn::StoreU(mapped, d, to + at);
    return fold(total, mapped);
  };
  Vector a = hn::Set(d, identity);
  Vector b = a;
  Vector c = a;
  Vector e = a;
  Index at = 0;
  for (; at + stride <= size; at += stride) {
    if (ahead.first != nullptr) prefetch_stride(ahead.first + at);
    if (ahead.second != nullptr) prefetch_stride(ahead.second + at);
    a = step(at, a);
    b = step(at + lanes, b);
    c = step(at + 2 * lanes, c);
    e = step(at + 3 * lanes, e);
  }
  for (; at + lanes <= size; at += lanes) a = step(at, a);
  if (at < size) {
    const Vector mapped = map(load_part(from + at, size - at, filler));
    if (to != nullptr) store_part(mapped, to + at, size - at);
    b = fold(b, mapped);
  }
  return fold(fold(a, b), fold(c, e));
}

struct Same {
  HWY_INLINE Vector operator()(Vector x) const { return x; }
};
struct Scaled {
  float factor;
  HWY_INLINE Vector operator()(Vector x) const { return hn::Mul(x, hn::Set(d, factor)); }
};
struct Exponential {
  float max;
  HWY_INLINE Vector operator()(Vector x) const { return exp_negative(hn::Sub(x, hn::Set(d, max))); }
};
struct Probability {
  Exponential exponential;
  Scaled scaled;
  HWY_INLINE Vector operator()(Vector x) const { return scaled(exponential(x)); }
};
struct Larger {
  HWY_INLINE Vector operator()(Vector a, Vector b) const { return hn::Max(a, b); }
};
struct Added {
  HWY_INLINE Vector operator()(Vector a, Vector b) const { return hn::Add(a, b); }
};

HWY_INLINE float max_of(const float* from, Index size, Ahead ahead) {
  return hn::GetLane(
      hn::MaxOfLanes(d, sweep(from, nullptr, size, ahead, mask, Same{}, mask, Larger{})));
}

template <class Map>
HWY_INLINE void transform(const float* from, float* to, Index size, Ahead ahead, Map map) {
  sweep(from, to, size, ahead, 0, map, 0, Added{});
}

// `map(filler)` must be 0.
template <class Map>
HWY_INLINE float sum_of(const float* from, float* to, Index size, const float* ahead, float filler,
                        Map map) {
  const auto sum_piece = [&](Index at) HWY_ATTR {
    const Vector sums = sweep(from + at, to != nullptr ? to + at : nullptr,
                              std::min(piece, size - at), {ahead + at}, filler, map, 0, Added{});
    return hn::GetLane(hn::SumOfLanes(d, sums));
  };
  if (size <= piece) return sum_piece(0);
  double total = 0;
  for (Index at = 0; at < size; at += piece) total += sum_piece(at);
  return static_cast<float>(total);
}

struct Row {
  HWY_INLINE Row(const Rows& rows, Index index)
      : x(rows.input + rows.offsets[index]),
        y(rows.output + rows.offsets[index]),
        size(rows.offsets[index + 1] - rows.offsets[index]) {}
  const float* x;
  float* y;
  Index size;
};

void find_maxima(const Rows& rows, Range range, float* maxima) {
  for (Index i = range.begin; i < range.end; ++i) {
    const Row row(rows, i);
    maxima[i] = max_of(row.x, row.size, {row.x + piece});
  }
}

void exponentiate(const Rows& rows, Range range, const float* maxima) {
  for (Index i = range.begin; i < range.end; ++i) {
    const Row row(rows, i);
    transform(row.x, row.y, row.size, {row.x + piece, row.y + piece}, Exponential{maxima[i]});
  }
}

void sum_rows(const Rows& rows, Range range, float* sums) {
  for (Index i = range.begin; i < range.end; ++i) {
    const Row row(rows, i);
    sums[i] = sum_of(row.y, nullptr, row.size, row.y + piece, 0, Same{});
  }
}

void divide(const Rows& rows, Range range, const float* sums) {
  for (Index i = range.begin; i < range.end; ++i) {
    const Row row(rows, i);
    transform(row.y, row.y, row.size, {row.y + piece}, Scaled{1 / sums[i]});
  }
}

// Three passes over data that stays in cache. Narrow rows go through each pass in groups, so that
// one row's reductions overlap with the next one's.
void fused(const Rows& rows, Range range) {
  constexpr Index max_group = 16;
  std::array<float, max_group> values{};
  for (Index first = range.begin; first < range.end;) {
    Index count = 1;
    while (count < max_group && first + count < range.end &&
           rows.offsets[first + count + 1] - rows.offsets[first] <= piece) {
      ++count;
    }
    // The next group, or failing that memory that is cached anyway.
    const Index next =
        first + count < range.end ? rows.offsets[first + count] - rows.offsets[first] : 0;
    for (Index i = 0; i < count; ++i) {
      const Row row(rows, first + i);
      values[i] = max_of(row.x, row.size, {});
    }
    for (Index i = 0; i < count; ++i) {
      const Row row(rows, first + i);
      values[i] = 1 / sum_of(row.x, row.y, row.size, row.x + next, mask, Exponential{values[i]});
    }
    for (Index i = 0; i < count; ++i) {
      const Row row(rows, first + i);
      transform(row.y, row.y, row.size, {row.y + next}, Scaled{values[i]});
    }
    first += count;
  }
}

// One loop works on three rows: it finds the next row's maximum, exponentiates this row into
// `kept`, and scales the previous row out of `kept`. Reads, arithmetic and writes then overlap
// throughout.
template <bool PastCache>
void pipelined(const Rows& rows, Range range, float* kept) {
  if (range.begin == range.end) return;
  const Index cols = rows.cols;
  const float* x = rows.input + range.begin * cols;
  float* y = rows.output + range.begin * cols;
  Exponential exponential{max_of(x, cols, {})};
  Scaled scaled{1 / sum_of(x, kept, cols, x + cols, mask, exponential)};
  if (range.end - range.begin > 1) exponential.max = max_of(x + cols, cols, {});
  const auto write = [&](Index at) HWY_ATTR {
    const Vector values = scaled(hn::Load(d, kept + at));
    PastCache ? hn::Stream(values, d, y + at) : hn::Store(values, d, y + at);
  };
  for (Index row = range.begin + 1; row < range.end; ++row, y += cols) {
    x += cols;
    const float* next = row + 1 < range.end ? x + cols : x;
    Vector largest = hn::Set(d, mask);
    const auto step = [&](Index at) HWY_ATTR {
      largest = hn::Max(largest, hn::Load(d, next + at));
      const Vector term = exponential(hn::Load(d, x + at));
      write(at);
      hn::Store(term, d, kept + at);
      return term;
    };
    double total = 0;
    for (Index first = 0; first < cols; first += piece) {
      Vector sums = hn::Zero(d);
      for (Index at = first; at < std::min(first + piece, cols); at += stride) {
        prefetch_stride(next + at + piece / 2);
        if constexpr (!PastCache) prefetch_stride(y + at + piece / 2);
        const Vector low = hn::Add(step(at), step(at + lanes));
        const Vector high = hn::Add(step(at + 2 * lanes), step(at + 3 * lanes));
        sums = hn::Add(sums, hn::Add(low, high));
      }
      total += hn::GetLane(hn::SumOfLanes(d, sums));
    }
    exponential.max = hn::GetLane(hn::MaxOfLanes(d, largest));
    scaled.factor = 1 / static_cast<float>(total);
  }
  for (Index at = 0; at < cols; at += lanes) write(at);
  if constexpr (PastCache) hwy::FlushStream();
}

Moments tile_moments(const float* input, Index size) {
  const float max = max_of(input, size, {});
  if (max == mask) return {mask, 0};
  return {max, sum_of(input, nullptr, size, input + piece, mask, Exponential{max})};
}

Moments merge_moments(const float* maxima, const float* sums, Index tiles) {
  const Exponential exponential{max_of(maxima, tiles, {})};
  double total = 0;
  for (Index at = 0; at < tiles; at += lanes) {
    const Index count = std::min(lanes, tiles - at);
    const Vector weights = exponential(load_part(maxima + at, count, mask));
    total += hn::GetLane(hn::SumOfLanes(d, hn::Mul(weights, load_part(sums + at, count, 0))));
  }
  return {exponential.max, static_cast<float>(total)};
}

void write_tile(const float* input, float* output, Index size, Moments row) {
  transform(input, output, size, {input + piece, output + piece},
            Probability{{row.max}, {1 / row.sum}});
}

}  // namespace

const VectorMath* functions() {
  static constexpr VectorMath all = {
      &find_maxima,      &exponentiate,    &sum_rows,     &divide,        &fused,
      &pipelined<false>, &pipelined<true>, &tile_moments, &merge_moments, &write_tile};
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
