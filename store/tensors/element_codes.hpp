// Element types of under eight bits. Each is read as a type of one byte that holds all its values.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <kernelproof/tensor.hpp>

namespace kernelproof {

struct ElementCode {
  std::string_view name;
  DType read_as = DType::u8;
  std::array<std::byte, 256> bytes{};  ///< For each stored byte, of which the low bits count.
};

/// By the name that ml_dtypes or safetensors gives it, in any letter case; null if there is none.
const ElementCode* find_element_code(std::string_view name);

}  // namespace kernelproof
