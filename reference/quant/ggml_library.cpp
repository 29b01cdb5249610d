#include "reference/quant/ggml_library.hpp"

#include <cstdlib>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof::quant {
namespace {

// The beginnings of ggml_init_params and ggml_type_traits.
struct InitParams {
  std::size_t memory_bytes;
  void* memory;
  bool no_alloc;
};
struct TypeTraits {
  const char* name;
  std::int64_t block_values;
  std::int64_t interleaved_values;
  std::size_t block_bytes;
  bool is_quantized;
  ToFloat to_float;
};

std::string library_file(const std::string& given) {
  const char* named = std::getenv("KERNELPROOF_GGML");
  const Path file = !given.empty()                    ? given
                    : named != nullptr && *named != 0 ? named
                                                      : "libggml-base.so";
  return !given.empty() && is_there(file) ? absolute(file) : file;
}

}  // namespace

GgmlLibrary::GgmlLibrary(const std::string& file) : library_(library_file(file)) {
  library_.function<void*(InitParams)>("ggml_init")(
      {1 << 16, nullptr, true});  // It fills the table of fp16 values.
}

// ggml has no way to ask for its number of types, and reads past its table for a later one.
bool GgmlLibrary::knows(const GgmlType& type) const {
  if (&type != find_ggml_type("MXFP4")) return true;
  try {
    return library_.function<void()>("dequantize_row_mxfp4") != nullptr;
  } catch (const Unavailable&) {
    return false;
  }
}

ToFloat GgmlLibrary::to_float(const GgmlType& type) const {
  if (!knows(type)) throw Unavailable(fmt::format("this ggml is older than {}", type.name));
  const TypeTraits* traits =
      library_.function<const TypeTraits*(int)>("ggml_get_type_traits")(static_cast<int>(type.id));
  if (traits == nullptr || traits->to_float == nullptr)
    throw Unavailable(fmt::format("ggml has no to_float for {}", type.name));
  if (traits->block_values != type.block_values ||
      std::cmp_not_equal(traits->block_bytes, type.block_bytes)) {
    throw Unavailable(fmt::format("this ggml has {} blocks of {} values in {} bytes, unlike GGUF's",
                                  type.name, traits->block_values, traits->block_bytes));
  }
  return traits->to_float;
}

}  // namespace kernelproof::quant
