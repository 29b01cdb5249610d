// A user's own libggml-base, loaded at run time.
#pragma once

#include <string>

#include <kernelproof/shared_library.hpp>

#include "store/tensors/gguf.hpp"

namespace kernelproof::quant {

using ToFloat = void (*)(const void* blocks, float* values, std::int64_t count);

/// Both throw Unavailable with the reason.
class GgmlLibrary {
 public:
  /// With no file, the one that KERNELPROOF_GGML names, or else the system's.
  explicit GgmlLibrary(const std::string& file = "");
  ToFloat to_float(const GgmlType& type) const;

  bool knows(const GgmlType& type) const;

 private:
  SharedLibrary library_;
};

}  // namespace kernelproof::quant
