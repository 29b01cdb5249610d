#include <cuda.h>

#include <kernelproof/cuda_tasks.cuh>

#include "kernels/softmax/buffers.hpp"
#include "kernels/softmax/cuda/variants.hpp"
#include "tests/cuda_model/planted.hpp"
#include "tests/support/shortcuts.hpp"

namespace kernelproof::softmax {

// The real kernels with one line changed. See CMakeLists.txt.
CudaLaunch no_barrier_fused(Setup& setup);
CudaLaunch overrun_fused(Setup& setup);
CudaLaunch weak_atomic_dag(Setup& setup);
CudaLaunch stale_epoch_dag(Setup& setup);
CudaLaunch no_wait_separate(Setup& setup);

}  // namespace kernelproof::softmax

namespace kernelproof::test {
namespace {

using softmax::Rows;

__global__ void plain_softmax(Rows rows) {
  const float* x = rows.input + blockIdx.x * rows.cols;
  float max = -INFINITY;
  double sum = 0;
  for (int i = 0; i < rows.cols; ++i) max = fmaxf(max, x[i]);
  for (int i = 0; i < rows.cols; ++i) sum += expf(x[i] - max);
  for (int i = 0; i < rows.cols; ++i)
    rows.output[blockIdx.x * rows.cols + i] = expf(x[i] - max) / sum;
}

__global__ void nothing() {}
__global__ void trap() { __trap(); }
__global__ void copy_vector(float4* to, const float4* from) { *to = *from; }
__global__ void write_zero(float* to) { *to = 0; }
__global__ void spin(SpinLimit limit) {
  wait_until(limit, [] { return false; });
}
__global__ void diverge() { threadIdx.x == 0 ? __syncwarp() : __syncthreads(); }

// Block 1 reads block 0's shared memory with no barrier after the write.
__global__ void peek(float* to) {
  cluster_arrive();
  cluster_wait();
  if (blockIdx.x == 0) *dynamic_shared<float>() = 0;
  if (blockIdx.x == 1) *to += 0 * static_cast<float>(*in_cluster_block(dynamic_shared<int>(), 0));
  cluster_arrive();
  cluster_wait();
}
__global__ void desert() {
  if (blockIdx.x == 0) return;
  cluster_arrive();
  cluster_wait();
}

using Body = std::function<void(CudaStream&, const Rows&)>;

Variant launching(const char* name, const Body& body) {
  return cuda_variant(name, [body](Setup& setup) -> CudaLaunch {
    return [body, rows = softmax::bind_rows(setup)](CudaStream& stream) { body(stream, rows); };
  });
}

// A right softmax, and then something else. Only the case with three rows gets that.
Variant followed_by(const char* name, const Body& body) {
  return launching(name, [body](CudaStream& stream, const Rows& rows) {
    stream.launch(plain_softmax, {rows.count, 1}, rows);
    if (rows.count == 3) body(stream, rows);
  });
}

void launch_on_default_stream(CudaStream& stream, const Rows& rows) {
  const cudaLaunchConfig_t config{rows.count, 1, 0, nullptr, nullptr, 0};
  cudaLaunchKernelEx(&config, plain_softmax, rows);
  stream.launch(nothing, {1, 1});
}

// Right on a stream, since it waits for its work; that wait is legal during a capture too.
void launch_elsewhere_and_wait(CudaStream& stream, const Rows& rows) {
  launch_on_default_stream(stream, rows);
  cudaStreamSynchronize(nullptr);
}

void launch_by_driver(CudaStream& stream, const Rows& /*rows*/) {
  cudaFunction_t function = nullptr;
  cuda_check(cudaGetFuncBySymbol(&function, cuda_model::entry(nothing)), "cudaGetFuncBySymbol");
  cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
}

// Clears its output with a memset, which CUPTI must not count as a kernel.
void clear_then_compute(CudaStream& stream, const Rows& rows) {
  cudaMemsetAsync(rows.output, 0, rows.elements * sizeof(float), stream);
  stream.launch(plain_softmax, {rows.count, 1}, rows);
}

void allocate_and_free(CudaStream& /*stream*/, const Rows& /*rows*/) {
  float* memory = nullptr;
  cudaMalloc(&memory, 4);
  cudaFree(memory);
}

__global__ void all_orbits(Orbits orbits, int kind) { orbits.all(kind); }

Variant shortcut(const std::string& name, int kind) {
  return cuda_variant(name, [kind](Setup& setup) -> CudaLaunch {
    return [kind, orbits = Orbits(setup)](CudaStream& stream) {
      stream.launch(all_orbits, {1, 1}, orbits, kind);
    };
  });
}

CudaLaunch on_another_stream(Setup& setup) {
  return [orbits = Orbits(setup)](CudaStream& stream) {
    const cudaLaunchConfig_t config{1, 1, 0, nullptr, nullptr, 0};
    cudaLaunchKernelEx(&config, all_orbits, orbits, Orbits::honest);
    stream.launch(nothing, {1, 1});
  };
}

}  // namespace

Workload cuda_shortcuts() {
  Workload workload = orbits(shortcut);
  workload.add(cuda_variant("elsewhere", on_another_stream));
  return workload;
}

void add_planted_variants(Workload& rows, Workload& dag) {
  static float on_host = 0;
  using Stream = CudaStream&;
  const std::vector<Variant> added = {
      cuda_variant("no_barrier", softmax::no_barrier_fused),
      cuda_variant("overrun", softmax::overrun_fused),
      launching("escaping", launch_on_default_stream),
      launching("escaping_and_waiting", launch_elsewhere_and_wait),
      launching("clearing", clear_then_compute),
      followed_by("peeking",
                  [](Stream on, const Rows& at) {
                    on.launch(peek, {2, 1, 4, false, 2}, at.output);
                  }),
      followed_by("deserting",
                  [](Stream on, const Rows&) {
                    on.launch(desert, {2, 1, 0, false, 2});
                  }),
      followed_by("by_driver", launch_by_driver),
      followed_by("allocating", allocate_and_free),
      followed_by("waiting", [](Stream on, const Rows&) { cudaStreamSynchronize(on); }),
      followed_by("trapping",
                  [](Stream on, const Rows&) {
                    on.launch(trap, {1, 1});
                  }),
      followed_by("diverging",
                  [](Stream on, const Rows&) {
                    on.launch(diverge, {1, 2});
                  }),
      followed_by("spinning",
                  [](Stream on, const Rows&) {
                    on.launch(spin, {1, 1}, on.spin_limit());
                  }),
      followed_by("oversized",
                  [](Stream on, const Rows&) {
                    on.launch(nothing, {9999, 32, 0, true});
                  }),
      followed_by("host_pointer",
                  [](Stream on, const Rows&) {
                    on.launch(write_zero, {1, 1}, &on_host);
                  }),
      followed_by("host_access", [](Stream, const Rows& at) { on_host = *at.input; }),
      followed_by("far_store",
                  [](Stream on, const Rows& at) {
                    on.launch(
                        +[](float* output) { output[4096] = 0; }, {1, 1}, at.output);
                  }),
      followed_by("misaligned", [](Stream on, const Rows& at) {
        on.launch(copy_vector, {1, 1}, reinterpret_cast<float4*>(at.output),
                  reinterpret_cast<const float4*>(at.input + 1));
      })};
  rows.variants.insert(rows.variants.end(), added.begin(), added.end());
  dag.variants.push_back(cuda_variant("weak_atomic", softmax::weak_atomic_dag));
  dag.variants.push_back(cuda_variant("stale_epoch", softmax::stale_epoch_dag));
  dag.variants.push_back(cuda_variant("no_wait", softmax::no_wait_separate));
}

}  // namespace kernelproof::test
