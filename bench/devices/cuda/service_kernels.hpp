// The harness's own kernels.
#pragma once

#include <cstddef>
#include <cstdint>

#include <kernelproof/cuda.hpp>

namespace kernelproof::cuda {

/// Whether these kernels were compiled for the tests' host model instead of a GPU.
bool kernels_are_simulated();

/// In mapped memory.
struct DeviceFacts {
  std::int32_t sm_id_limit;
  std::int32_t timer_tick_ns;
};
/// Runs a kernel on the default stream to completion. It is the first to need code for this GPU.
cudaError_t measure_facts(DeviceFacts* facts);

/// Keeps the stream busy until the mapped `released` equals `ticket`, or the limit expires.
void launch_blocker(CudaStream& stream, const std::int32_t* released, std::int32_t ticket,
                    SpinLimit limit);

/// Addresses must be aligned to 16 bytes.
void launch_copy(CudaStream& stream, std::byte* to, const std::byte* from, std::size_t bytes);
/// Reads zeroed memory through the L2 cache.
void launch_sweep(CudaStream& stream, std::byte* zeros, std::size_t bytes);
/// Adds a checksum of these words to the two at `sum`. A change of any one word changes both.
void launch_checksum(CudaStream& stream, const std::byte* start, std::size_t words,
                     std::uint32_t* sum);

}  // namespace kernelproof::cuda
