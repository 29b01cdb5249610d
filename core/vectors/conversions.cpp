// Converts runs of elements to float64 and back. Highway compiles this file once per instruction
// set, and the compiler makes vectors of the types' own conversions, so each has one definition.
#include <array>

#include "core/dtype.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/vectors/conversions.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {

template <class T>
HWY_FLATTEN void widen_run(const T* HWY_RESTRICT from, std::size_t count,
                           double* HWY_RESTRICT into) {
  if constexpr (std::is_class_v<T> && sizeof(T) == 1) {
    static const auto table = [] {
      std::array<float, 256> values{};
      for (T byte; float& value : values) {
        value = static_cast<float>(byte);
        ++byte.bits;
      }
      return values;
    }();
    for (std::size_t i = 0; i < count; ++i) into[i] = table[from[i].bits];
  } else {
    for (std::size_t i = 0; i < count; ++i) into[i] = as_double(from[i]);
  }
}

template <class T>
HWY_FLATTEN void narrow_run(const double* HWY_RESTRICT from, std::size_t count,
                            T* HWY_RESTRICT into) {
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (std::is_class_v<T>) {
      into[i].bits = T(from[i]).bits;
    } else {
      into[i] = rounded_to<T>(from[i]);
    }
  }
}

void widen_any(DType dtype, const std::byte* from, std::size_t count, double* into) {
  with_type(dtype,
            [&]<class T>(T /*zero*/) { widen_run(reinterpret_cast<const T*>(from), count, into); });
}

void narrow_any(DType dtype, const double* from, std::size_t count, std::byte* into) {
  with_type(dtype,
            [&]<class T>(T /*zero*/) { narrow_run(from, count, reinterpret_cast<T*>(into)); });
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(widen_any);
HWY_EXPORT(narrow_any);

void widen_all(DType dtype, const std::byte* from, std::size_t count, double* into) {
  HWY_DYNAMIC_DISPATCH(widen_any)(dtype, from, count, into);
}

void narrow_all(DType dtype, const double* from, std::size_t count, std::byte* into) {
  HWY_DYNAMIC_DISPATCH(narrow_any)(dtype, from, count, into);
}

}  // namespace kernelproof
#endif
