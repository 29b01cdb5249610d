#include <kernelproof/cuda.hpp>

namespace kernelproof::test {
namespace {

__global__ void spin_for(std::int64_t ns) {
  for (const std::int64_t start_ns = global_time_ns(); global_time_ns() - start_ns < ns;) {
  }
}

}  // namespace

void launch_spin(CudaStream& stream, std::int64_t ns) { stream.launch(spin_for, {1, 1}, ns); }

}  // namespace kernelproof::test
