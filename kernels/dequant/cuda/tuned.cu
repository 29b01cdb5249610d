// A few threads own a block of 256 values. Each reads four neighbouring bytes of quants, and writes
// all the values whose bits they hold, four at a time. The arithmetic has ggml's order.
#include <cuda_fp16.h>

#include "kernels/dequant/cuda/tuned.hpp"

namespace kernelproof::quant {
namespace {

constexpr int block_values = 256;
constexpr int threads = 256;

__device__ __forceinline__ float half_value(unsigned bits) {
  return __half2float(__half_raw{static_cast<unsigned short>(bits)});
}

template <class Value>
__device__ __forceinline__ void write_four(float* to, unsigned bytes, Value value) {
  const auto of = [&](int i) { return value(static_cast<int>(bytes >> 8 * i & 0xFFU)); };
  *reinterpret_cast<float4*>(to) = {of(0), of(1), of(2), of(3)};
}

// 144 bytes: two factors, twelve bytes of 6-bit scales and minima, and 128 bytes of nibbles.
__global__ void __launch_bounds__(threads)
    dequantize_q4_k(const std::uint8_t* bytes, float* values, std::int64_t blocks) {
  const std::int64_t block = (std::int64_t{blockIdx.x} * threads + threadIdx.x) / 32;
  if (block >= blocks) return;
  const unsigned lane = threadIdx.x % 32;
  const uint4 head = __ldg(reinterpret_cast<const uint4*>(bytes + 144 * block));
  const unsigned quants = __ldg(reinterpret_cast<const unsigned*>(bytes + 144 * block + 16) + lane);
#pragma unroll
  for (unsigned high = 0; high < 2; ++high) {
    const unsigned group = lane / 8 * 2 + high;
    const auto six_bits = [&](unsigned early, unsigned late) {
      const unsigned four =
          group < 4 ? early & 0x3F3F3F3FU : (late & 0x0F0F0F0FU) | (early >> 2 & 0x30303030U);
      return static_cast<float>(four >> 8 * (group % 4) & 0xFFU);
    };
    const float scale = half_value(head.x) * six_bits(head.y, head.w);
    const float minimum = half_value(head.x >> 16) * six_bits(head.z, head.w >> 4);
    write_four(values + block * block_values + 32 * group + lane % 8 * 4,
               quants >> 4 * high & 0x0F0F0F0FU,
               [&](int quant) { return scale * static_cast<float>(quant) - minimum; });
  }
}

// 210 bytes, and so aligned only to two: 128 of nibbles, 64 of upper bit pairs, 16 scales, a
// factor.
__global__ void __launch_bounds__(threads)
    dequantize_q6_k(const std::uint8_t* bytes, float* values, std::int64_t blocks) {
  const std::int64_t block = (std::int64_t{blockIdx.x} * threads + threadIdx.x) / 16;
  if (block >= blocks) return;
  bytes += 210 * block;
  const auto two_at = [&](unsigned at) -> unsigned {
    return __ldg(reinterpret_cast<const unsigned short*>(bytes + at));
  };
  const auto four_at = [&](unsigned at) { return two_at(at) | two_at(at + 2) << 16; };
  const unsigned half = threadIdx.x % 16 / 8;
  const unsigned place = threadIdx.x % 8 * 4;
  const unsigned nibbles[] = {four_at(64 * half + place), four_at(64 * half + 32 + place)};
  const unsigned pairs = four_at(128 + 32 * half + place);
  const float factor = half_value(two_at(208));
#pragma unroll
  for (unsigned quarter = 0; quarter < 4; ++quarter) {
    const unsigned at = 128 * half + 32 * quarter + place;
    const float scale =
        factor * static_cast<float>(static_cast<std::int8_t>(__ldg(bytes + 192 + at / 16)));
    write_four(values + block * block_values + at,
               (nibbles[quarter % 2] >> quarter / 2 * 4 & 0x0F0F0F0FU) |
                   (pairs >> 2 * quarter & 0x03030303U) << 4,
               [&](int quant) { return scale * static_cast<float>(quant - 32); });
  }
}

CudaLaunch over_blocks(Setup& setup, decltype(&dequantize_q4_k) kernel, int threads_to_a_block) {
  return [=, bytes = setup.data<std::uint8_t>("blocks"), values = setup.data<float>("values"),
          blocks = setup.size("values") / block_values](CudaStream& stream) {
    stream.launch(kernel, {(blocks * threads_to_a_block + threads - 1) / threads, threads}, bytes,
                  values, blocks);
  };
}

}  // namespace

CudaLaunch cuda_q4_k(Setup& setup) { return over_blocks(setup, dequantize_q4_k, 32); }
CudaLaunch cuda_q6_k(Setup& setup) { return over_blocks(setup, dequantize_q6_k, 16); }

}  // namespace kernelproof::quant
