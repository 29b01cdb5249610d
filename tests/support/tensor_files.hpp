// The bytes of tensor files, written without the product's help.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/text.hpp"

namespace kernelproof::test {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// `shape` is a Python tuple.
inline std::string npy(const std::string& shape, const std::string& data,
                       const std::string& descr = "<f4", bool fortran = false) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n",
                                         descr, fortran ? "True" : "False", shape);
  return std::string("\x93NUMPY\x01\x00", 8) +
         bytes_of<std::uint16_t>({static_cast<std::uint16_t>(header.size())}) + header + data;
}

inline std::string safetensors(const std::string& header, const std::string& data) {
  return bytes_of<std::uint64_t>({header.size()}) + header + data;
}

}  // namespace kernelproof::test
