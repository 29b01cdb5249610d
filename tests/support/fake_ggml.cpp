// Stands in for libggml-base, for Q8_0 alone. It mistakes the quant 99 for 98.
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace {

bool initialized = false;

void to_float(const std::int8_t* block, float* values, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int8_t* own = block + i / 32 * 34;
    const float scale =
        std::ldexp(1.0F, (own[1] >> 2) - 15);  // The tests' scales are powers of two.
    values[i] =
        initialized ? scale * static_cast<float>(own[2 + i % 32] == 99 ? 98 : own[2 + i % 32]) : 0;
  }
}

struct InitParams {
  std::size_t bytes;
  void* memory;
  bool no_alloc;
};

}  // namespace

extern "C" void* ggml_init(InitParams /*params*/) {
  initialized = true;
  return &initialized;
}

extern "C" const void* ggml_get_type_traits(int /*type*/) {
  static const struct {
    const char* name = "q8_0";
    std::int64_t block_values = 32;
    std::int64_t interleaved = 0;
    std::size_t block_bytes = 34;
    bool quantized = true;
    decltype(&to_float) function = to_float;
  } traits;
  return &traits;
}
