// Looking up element types, and dispatching on them.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include <kernelproof/tensor.hpp>

namespace kernelproof {

inline constexpr std::array all_dtypes = {DType::f16, DType::bf16, DType::f32, DType::f64,
                                          DType::i8,  DType::u8,   DType::i16, DType::u16,
                                          DType::i32, DType::u32,  DType::i64, DType::u64};

/// Takes our names ("f32") and NumPy's or PyTorch's ("float32", "torch.half"), in any letter case.
std::optional<DType> parse_dtype(std::string_view name);

/// Calls `function` with a zero of the C++ type for `dtype`.
template <class Function>
auto with_type(DType dtype, Function&& function) {
  switch (dtype) {
    case DType::f16: return function(Float16{});
    case DType::bf16: return function(BFloat16{});
    case DType::f32: return function(float{});
    case DType::f64: return function(double{});
    case DType::i8: return function(std::int8_t{});
    case DType::u8: return function(std::uint8_t{});
    case DType::i16: return function(std::int16_t{});
    case DType::u16: return function(std::uint16_t{});
    case DType::i32: return function(std::int32_t{});
    case DType::u32: return function(std::uint32_t{});
    case DType::i64: return function(std::int64_t{});
    case DType::u64: break;
  }
  return function(std::uint64_t{});
}

}  // namespace kernelproof
