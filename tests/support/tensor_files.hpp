// The bytes of tensor files, written without the product's help.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/text/text.hpp"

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

inline std::string gguf_text(const std::string& text) {
  return bytes_of<std::uint64_t>({text.size()}) + text;
}

inline std::string gguf_number(const std::string& key, std::uint32_t value) {
  return gguf_text(key) + bytes_of<std::uint32_t>({4, value});
}

/// A file of one tensor, whose `extents` have the fastest first.
inline std::string gguf(const std::vector<std::string>& metadata, const std::string& name,
                        const std::vector<std::uint64_t>& extents, std::uint32_t type,
                        const std::string& data, std::size_t alignment = 32) {
  std::string file =
      "GGUF" + bytes_of<std::uint32_t>({3}) + bytes_of<std::uint64_t>({1, metadata.size()});
  for (const std::string& entry : metadata) file += entry;
  file += gguf_text(name) + bytes_of<std::uint32_t>({static_cast<std::uint32_t>(extents.size())}) +
          bytes_of(extents) + bytes_of<std::uint32_t>({type, 0, 0});
  file.resize((file.size() + alignment - 1) / alignment * alignment);
  return file + data;
}

inline std::string safetensors(const std::string& header, const std::string& data) {
  return bytes_of<std::uint64_t>({header.size()}) + header + data;
}

}  // namespace kernelproof::test
