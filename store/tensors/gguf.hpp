// GGUF, the format of llama.cpp's models: where each tensor lies. Errors are InputError, and name
// the file. Every count in a header is checked against the file before memory is taken.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernelproof/tensor.hpp>

#include "core/system/files.hpp"

namespace kernelproof {

/// One of ggml's element types, which stores blocks of values.
struct GgmlType {
  std::uint32_t id;
  const char* name;
  std::int64_t block_values;
  std::int64_t block_bytes;

  std::int64_t bytes_for(std::int64_t values) const { return values / block_values * block_bytes; }
};

/// In any letter case; null if there is none.
const GgmlType* find_ggml_type(std::string_view name);

struct GgufTensor {
  std::string name;
  const GgmlType* type = nullptr;
  Shape shape;  ///< Slowest first, unlike in the file.
  Path file;
  std::int64_t offset = 0;
  std::string type_name;  ///< With its number, if this version does not know the type.

  std::int64_t columns() const { return shape.back(); }
  std::int64_t rows() const {
    return shape.size() > 1 ? shape[shape.size() - 2] : 1;
  }  ///< Of each expert.
  std::int64_t experts() const {
    return shape.size() > 2 ? element_count({shape.begin(), shape.end() - 2}) : 1;
  }
};

/// Given any shard of a split model, this reads the headers of all.
std::vector<GgufTensor> read_gguf(const Path& path);

}  // namespace kernelproof
