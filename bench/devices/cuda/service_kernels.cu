#include <kernelproof/cuda_tasks.cuh>

#include "bench/devices/cuda/service_kernels.hpp"

namespace kernelproof::cuda {
namespace {

constexpr int threads = 256;
constexpr int words_per_thread = 4;

// The shortest of a few steps of the timer, within a bounded number of readings.
__global__ void find_facts(DeviceFacts* facts) {
  std::int64_t tick_ns = 0;
  std::int64_t last_ns = global_time_ns();
  for (int reading = 0, steps = 0; reading < 100'000 && steps < 16; ++reading) {
    const std::int64_t step_ns = global_time_ns() - last_ns;
    if (step_ns == 0) continue;
    if (steps++ == 0 || step_ns < tick_ns) tick_ns = step_ns;
    last_ns += step_ns;
  }
  *facts = {sm_id_limit(), static_cast<std::int32_t>(tick_ns)};
}

__global__ void block(const std::int32_t* released, std::int32_t ticket, SpinLimit limit) {
  wait_until(limit, [&] { return load_from_host(released) == ticket; });
}

// A thread owns every 256th word of its block's stretch.
__device__ __forceinline__ std::size_t word_index(int i) {
  return (std::size_t{blockIdx.x} * words_per_thread + i) * threads + threadIdx.x;
}

// All of a thread's loads are in flight before its first store. Block 0 also copies the last bytes.
__global__ void __launch_bounds__(threads)
    copy_words(uint4* to, const uint4* from, std::size_t bytes) {
  const std::size_t words = bytes / sizeof(uint4);
  uint4 held[words_per_thread] = {};
#pragma unroll
  for (int i = 0; i < words_per_thread; ++i) {
    if (word_index(i) < words) held[i] = from[word_index(i)];
  }
#pragma unroll
  for (int i = 0; i < words_per_thread; ++i) {
    if (word_index(i) < words) to[word_index(i)] = held[i];
  }
  if (blockIdx.x == 0 && threadIdx.x < bytes % sizeof(uint4)) {
    reinterpret_cast<char*>(to + words)[threadIdx.x] =
        reinterpret_cast<const char*>(from + words)[threadIdx.x];
  }
}

// The store never happens, but keeps the loads from being optimised away.
__global__ void __launch_bounds__(threads) sweep(uint4* zeros, std::size_t words) {
  unsigned seen = 0;
#pragma unroll
  for (int i = 0; i < words_per_thread; ++i) {
    if (word_index(i) >= words) continue;
    const uint4 word = zeros[word_index(i)];
    seen |= word.x | word.y | word.z | word.w;
  }
  if (seen != 0) zeros[word_index(0)].x = seen;
}

// A block owns a stretch of words. Each is mixed with its place, one to one, so the order of the
// sum does not matter.
constexpr int summed_per_thread = 64;
__global__ void __launch_bounds__(threads)
    sum_words(const std::uint32_t* words, std::size_t count, std::uint32_t* sum) {
  const std::size_t first = std::size_t{blockIdx.x} * summed_per_thread * threads;
  const std::size_t end =
      first + summed_per_thread * threads < count ? first + summed_per_thread * threads : count;
  std::uint32_t low = 0;
  std::uint32_t high = 0;
#pragma unroll 8
  for (std::size_t i = first + threadIdx.x; i < end; i += blockDim.x) {
    std::uint32_t mixed = words[i] + static_cast<std::uint32_t>(i) * 0x9E3779B9U;
    mixed = (mixed ^ (mixed >> 16)) * 0x85EBCA6BU;
    low += mixed;
    mixed = (mixed ^ (mixed >> 13)) * 0xC2B2AE35U;
    high += mixed ^ (mixed >> 16);
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) {
    low += __shfl_xor_sync(~0U, low, lanes);
    high += __shfl_xor_sync(~0U, high, lanes);
  }
  if (threadIdx.x % 32 < 2) atomicAdd(sum + threadIdx.x % 32, threadIdx.x % 32 == 0 ? low : high);
}

Grid grid_for(std::size_t bytes) {
  constexpr std::size_t block_bytes = sizeof(uint4) * words_per_thread * threads;
  return {(bytes + block_bytes - 1) / block_bytes, threads};
}

}  // namespace

bool kernels_are_simulated() { return on_host_model; }

cudaError_t measure_facts(DeviceFacts* facts) {
  const cudaLaunchConfig_t config{1, 1, 0, nullptr, nullptr, 0};
  const cudaError_t status = cudaLaunchKernelEx(&config, find_facts, facts);
  return status != cudaSuccess ? status : cudaDeviceSynchronize();
}

void launch_blocker(CudaStream& stream, const std::int32_t* released, std::int32_t ticket,
                    SpinLimit limit) {
  stream.launch(block, {1, 1}, released, ticket, limit);
}

void launch_copy(CudaStream& stream, std::byte* to, const std::byte* from, std::size_t bytes) {
  stream.launch(copy_words, grid_for(bytes), reinterpret_cast<uint4*>(to),
                reinterpret_cast<const uint4*>(from), bytes);
}

void launch_sweep(CudaStream& stream, std::byte* zeros, std::size_t bytes) {
  stream.launch(sweep, grid_for(bytes), reinterpret_cast<uint4*>(zeros), bytes / sizeof(uint4));
}

void launch_checksum(CudaStream& stream, const std::byte* start, std::size_t words,
                     std::uint32_t* sum) {
  constexpr std::size_t block_words = summed_per_thread * threads;
  stream.launch(sum_words, {(words + block_words - 1) / block_words, words < 2048 ? 32 : threads},
                reinterpret_cast<const std::uint32_t*>(start), words, sum);
}

}  // namespace kernelproof::cuda
