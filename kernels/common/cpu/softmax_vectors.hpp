// The loops and the arithmetic that the CPU's softmax kernels are made of. Highway includes this
// file once for each instruction set.
//
// Element i of a row always goes to lane i mod N and to the same accumulator, so sums have one
// order. They are kept in float32 for up to 1,024 elements, and in float64 across those pieces.
// Each pass prefetches what a later pass will need, so that memory is busy during the arithmetic.
#if defined(KERNELPROOF_SOFTMAX_VECTORS) == defined(HWY_TARGET_TOGGLE)
#ifdef KERNELPROOF_SOFTMAX_VECTORS
#undef KERNELPROOF_SOFTMAX_VECTORS
#else
#define KERNELPROOF_SOFTMAX_VECTORS
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <limits>

#include <kernelproof/float16.hpp>

HWY_BEFORE_NAMESPACE();
namespace kernelproof::softmax::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
using Index = std::int64_t;

constexpr Floats d;
constexpr Index lanes = hn::MaxLanes(d);
constexpr Index stride = 4 * lanes;
constexpr Index piece = 1024;
constexpr float mask = -std::numeric_limits<float>::infinity();

// exp(-depth) for depth >= 0; exactly 1 at 0, and exactly 0 past 88 and for infinity. Its relative
// error is under 4e-7 + 1e-7 depth, or about 1e-4 if the result will be rounded to 16 bits.
template <class Result>
HWY_INLINE Vector exp_minus(Vector depth) {
  const auto horner = [](Vector r, float highest, auto... lower) HWY_ATTR {
    Vector p = hn::Set(d, highest);
    ((p = hn::MulAdd(p, r, hn::Set(d, lower))), ...);
    return p;
  };
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // AVX-512 has instructions for t - floor(t) and for p * 2^floor(t), which Highway does not offer.
  const Vector t = hn::Mul(depth, hn::Set(d, -1.44269504F));
  const Vector r{_mm512_reduce_ps(t.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
  // Minimax fits of 2^r for 0 <= r < 1.
  const Vector p = sizeof(Result) == 2 ? horner(r, 0.0770677332F, 0.227644239F, 0.695116956F, 1.0F)
                                       : horner(r, 0.00186713083F, 0.00901702851F, 0.0557999146F,
                                                0.24016445F, 0.693151312F, 1.0F);
  return Vector{_mm512_maskz_scalef_ps(hn::Lt(depth, hn::Set(d, 87.0F)).raw, p.raw, t.raw)};
#else
  // Positive floats compare as their bits do, and integers leave the multipliers free.
  const hn::RebindToSigned<Floats> words;
  depth = hn::BitCast(d, hn::Min(hn::BitCast(words, depth), hn::BitCast(words, hn::Set(d, 88))));
  // Adding 1.5 * 2^23 rounds -depth / ln 2 to an integer n. With the bias, the low bits are then
  // the exponent field of 2^n, which at 88 is that of zero.
  const Vector rounder = hn::Set(d, 0x1.8p23F + 127);
  const Vector shifted = hn::MulAdd(depth, hn::Set(d, -1.44269504F), rounder);
  const Vector n = hn::Sub(shifted, rounder);
#if HWY_NATIVE_FMA
  const Vector r = hn::MulAdd(n, hn::Set(d, 0.693147181F), depth);
#else
  const Vector r =
      hn::MulAdd(n, hn::Set(d, -2.12194440e-4F), hn::MulAdd(n, hn::Set(d, 0.693359375F), depth));
#endif
  // Minimax fits of exp(-r) for |r| <= ln 2 / 2.
  const Vector p = sizeof(Result) == 2 ? horner(r, -0.165179468F, 0.504131461F, -1.00019594F, 1.0F)
                                       : horner(r, -0.00829031207F, 0.0418979644F, -0.166676364F,
                                                0.499991493F, -0.999999707F, 1.0F);
  return hn::Mul(p, hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(words, shifted))));
#endif
}

// How a vector of floats lies in memory as T.
template <class T>
struct Stored {
  using Lane = std::conditional_t<sizeof(T) == 2, std::uint16_t, float>;
  using Tag = hn::Rebind<Lane, Floats>;
  using Bits = hn::Vec<Tag>;

  static HWY_INLINE Vector widen(Bits bits) {
    if constexpr (std::is_same_v<T, float>) {
      return bits;
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Floats>(), bits)));
    } else if constexpr (has_halves) {
      return hn::PromoteTo(d, hn::BitCast(hn::Rebind<hwy::float16_t, Floats>(), bits));
    } else {
      return by_lanes<Floats, T, float>(Tag(), bits);
    }
  }

  // The values are not negative. A tie of bfloat16 goes up, which saves two instructions.
  static HWY_INLINE Bits narrow(Vector values) {
    if constexpr (std::is_same_v<T, float>) {
      return values;
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      const hn::RebindToSigned<Floats> words;
      const auto upper =
          hn::ShiftRight<16>(hn::Add(hn::BitCast(words, values), hn::Set(words, 0x8000)));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
      return Bits{_mm512_cvtepi32_epi16(upper.raw)};
#else
      return hn::DemoteTo(Tag(), upper);
#endif
    } else if constexpr (has_halves) {
      return hn::BitCast(Tag(), hn::DemoteTo(hn::Rebind<hwy::float16_t, Floats>(), values));
    } else {
      return by_lanes<Tag, float, T>(d, values);
    }
  }

 private:
  // Elsewhere, Highway's own conversion may cut off in place of rounding.
  static constexpr bool has_halves = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

  template <class ToTag, class From, class To, class FromTag>
  static HWY_INLINE hn::Vec<ToTag> by_lanes(FromTag tag, hn::Vec<FromTag> given) {
    std::array<hn::TFromD<FromTag>, lanes> from{};
    std::array<hn::TFromD<ToTag>, lanes> to{};
    hn::StoreU(given, tag, from.data());
    for (Index i = 0; i < lanes; ++i)
      to[i] = std::bit_cast<hn::TFromD<ToTag>>(static_cast<To>(std::bit_cast<From>(from[i])));
    return hn::LoadU(ToTag(), to.data());
  }
};

template <class T>
HWY_INLINE auto* lanes_at(T* address) {
  using Lane = typename Stored<std::remove_const_t<T>>::Lane;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Lane, Lane>*>(address);
}

template <class T>
HWY_INLINE Vector load(const T* from) {
  return Stored<T>::widen(hn::LoadU(typename Stored<T>::Tag(), lanes_at(from)));
}

template <class T>
HWY_INLINE void store(Vector values, T* to) {
  hn::StoreU(Stored<T>::narrow(values), typename Stored<T>::Tag(), lanes_at(to));
}

// `to` must be aligned to a vector. Highway streams no less than 16 bytes.
template <class T>
HWY_INLINE void store_past_cache(Vector values, T* to) {
  if constexpr (lanes * sizeof(T) < 16) {
    store(values, to);
  } else {
    hn::Stream(Stored<T>::narrow(values), typename Stored<T>::Tag(), lanes_at(to));
  }
}

template <class T>
HWY_INLINE Vector load_part(const T* from, Index count, float filler) {
#if HWY_MEM_OPS_MIGHT_FAULT
  std::array<T, lanes> padded{};
  std::copy_n(from, count, padded.data());
  const Vector values = load(padded.data());
#else
  const typename Stored<T>::Tag tag;
  const Vector values =
      Stored<T>::widen(hn::MaskedLoad(hn::FirstN(tag, count), tag, lanes_at(from)));
#endif
  return hn::IfThenElse(hn::FirstN(d, count), values, hn::Set(d, filler));
}

template <class T>
HWY_INLINE void store_part(Vector values, T* to, Index count) {
#if HWY_MEM_OPS_MIGHT_FAULT
  std::array<T, lanes> padded{};
  store(values, padded.data());
  std::copy_n(padded.data(), count, to);
#else
  const typename Stored<T>::Tag tag;
  hn::BlendedStore(Stored<T>::narrow(values), hn::FirstN(tag, count), tag, lanes_at(to));
#endif
}

// Prefetches never fault, so `from` may lie past the end of its buffer.
template <Index Count = stride, class T>
HWY_INLINE void prefetch(const T* from) {
#pragma GCC unroll 8
  for (Index i = 0; i < Count; i += 64 / sizeof(T)) __builtin_prefetch(from + i, 0, 3);
}

// What a pass prefetches in step with its own elements; null for nothing.
template <class First = float, class Second = First>
struct Ahead {
  const First* first = nullptr;
  const Second* second = nullptr;
};
template <class First>
Ahead(const First*) -> Ahead<First>;
template <class First, class Second>
Ahead(const First*, const Second*) -> Ahead<First, Second>;

constexpr float* nowhere = nullptr;

// Maps each vector of `from`, stores the results if `to` is given, and folds them into four
// accumulators that start as `identity`. A short last vector is padded with `filler`.
template <class From, class To, class Later, class Map, class Fold>
HWY_INLINE Vector sweep(const From* from, To* to, Index size, Later ahead, float filler, Map map,
                        float identity, Fold fold) {
  const auto step = [&](Index at, Vector total) HWY_ATTR {
    const Vector mapped = map(load(from + at));
    if (to != nullptr) store(mapped, to + at);
    return fold(total, mapped);
  };
  Vector a = hn::Set(d, identity);
  Vector b = a;
  Vector c = a;
  Vector e = a;
  Index at = 0;
  for (; at + stride <= size; at += stride) {
    if (ahead.first != nullptr) prefetch(ahead.first + at);
    if (ahead.second != nullptr) prefetch(ahead.second + at);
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
template <class Result = float>
struct Exponential {
  float max;
  HWY_INLINE Vector operator()(Vector x) const {
    return exp_minus<Result>(hn::Sub(hn::Set(d, max), x));
  }
};
struct Larger {
  HWY_INLINE Vector operator()(Vector a, Vector b) const { return hn::Max(a, b); }
};
struct Added {
  HWY_INLINE Vector operator()(Vector a, Vector b) const { return hn::Add(a, b); }
};

template <class T, class Later = Ahead<>>
HWY_INLINE float max_of(const T* from, Index size, Later ahead = {}) {
  return hn::GetLane(
      hn::MaxOfLanes(d, sweep(from, nowhere, size, ahead, mask, Same{}, mask, Larger{})));
}

template <class From, class To, class Map, class Later = Ahead<>>
HWY_INLINE void transform(const From* from, To* to, Index size, Map map, Later ahead = {}) {
  sweep(from, to, size, ahead, 0, map, 0, Added{});
}

// `map(filler)` must be 0.
template <class T, class Map>
HWY_INLINE float sum_of(const T* from, float* to, Index size, const T* ahead, float filler,
                        Map map) {
  const auto sum_piece = [&](Index at) HWY_ATTR {
    const Vector sums =
        sweep(from + at, to != nullptr ? to + at : nowhere, std::min(piece, size - at),
              Ahead{ahead + at}, filler, map, 0, Added{});
    return hn::GetLane(hn::SumOfLanes(d, sums));
  };
  if (size <= piece) return sum_piece(0);
  double total = 0;
  for (Index at = 0; at < size; at += piece) total += sum_piece(at);
  return static_cast<float>(total);
}

}  // namespace kernelproof::softmax::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
