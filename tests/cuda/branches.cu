#include "tests/cuda/branches.hpp"

#include <kernelproof/cuda_tasks.cuh>

namespace kernelproof::test {
namespace {

// to = a * from + b, after a pause, so that work which does not wait comes too soon on a GPU too.
__global__ void affine(float* to, const float* from, float a, float b, int n, int pause_ns) {
  for (const std::int64_t start_ns = global_time_ns(); global_time_ns() - start_ns < pause_ns;) {
  }
  for (int i = threadIdx.x; i < n; i += blockDim.x) to[i] = a * from[i] + b;
}

__global__ void sum_of(float* to, const float* one, const float* other, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) to[i] = one[i] + other[i];
}

constexpr int long_ns = on_host_model ? 0 : 40'000;

// The four kernels of a diamond.
struct Diamond {
  const Buffers& buffers;
  int n = static_cast<int>(buffers.size("x"));

  float* at(const char* name) const { return buffers.data<float>(name); }
  void start(CudaStream& on) const {
    on.launch(affine, {1, 1}, at("s"), at("x"), 1, 1, n, long_ns / 2);
  }
  void left(CudaStream& on) const {
    on.launch(affine, {1, 1}, at("l"), at("s"), 2, 0, n, long_ns / 4);
  }
  void right(cudaStream_t on) const {
    const cudaLaunchConfig_t config{1, 1, 0, on, nullptr, 0};
    cuda_check(cudaLaunchKernelEx(&config, affine, at("r"), at("s"), 3, 0, n, long_ns), "right");
  }
  void end(CudaStream& on) const { on.launch(sum_of, {1, 1}, at("y"), at("l"), at("r"), n); }
};

// A stream and an event of the variant's own.
struct Own {
  Own() {
    cuda_check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
    cuda_check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making an event");
  }
  Own(const Own&) = delete;
  ~Own() {
    cudaEventDestroy(event);
    cudaStreamDestroy(stream);
  }
  void order(cudaStream_t first, cudaStream_t then) const {
    cuda_check(cudaEventRecord(event, first), "cudaEventRecord");
    cuda_check(cudaStreamWaitEvent(then, event, 0), "cudaStreamWaitEvent");
  }

  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
};

// It follows a plan of letters: s, l, r and e are the kernels, f forks and j joins, F and J do so
// with a stream of its own, 1 and 2 name steps, and z and c fill and copy on the side.
Variant planned(const char* name, const std::string& plan) {
  return cuda_variant(name, [plan](Setup& setup) -> CudaLaunch {
    return [plan, own = std::make_shared<Own>(), work = Diamond{setup}](CudaStream& stream) {
      CudaStream* side = &stream;
      const auto aside = [&] {
        return plan.find('F') < plan.size() ? own->stream : side->handle();
      };
      const std::size_t bytes = work.n * sizeof(float);
      for (const char letter : plan) {
        if (letter == 's') work.start(stream);
        if (letter == 'l') work.left(stream);
        if (letter == 'r') work.right(aside());
        if (letter == 'e') work.end(stream);
        if (letter == 'f') side = &stream.fork();
        if (letter == 'j') stream.join(*side);
        if (letter == 'F') own->order(stream, own->stream);
        if (letter == 'J') own->order(own->stream, stream);
        if (letter == '1' || letter == '2') stream.step(letter == '1' ? "both" : "sum");
        if (letter == 'z') cudaMemsetAsync(work.at("y"), 0, bytes, aside());
        if (letter == 'c')
          cudaMemcpyAsync(work.at("y"), work.at("r"), bytes, cudaMemcpyDeviceToDevice, aside());
      }
    };
  });
}

}  // namespace

Workload branching_workload() {
  Benchmark branches("branches", {8}, [](Layout& layout) {
    layout.input<float>("x", layout.size);
    for (const char* name : {"s", "l", "r"}) layout.scratch<float>(name, layout.size);
    layout.output<float>("y", layout.size);
  });
  branches.reference = [](Values& values) {
    for (std::int64_t i = 0; i < values["y"].size(); ++i) values["y"][i] = 5 * (values["x"][i] + 1);
  };
  for (const auto& [name, plan] : {std::pair{"serial", "slre"},
                                   {"forked", "sfrlje"},
                                   {"copying", "sfzrclje"},
                                   {"own", "1sFrlJ2e"},
                                   {"late_join", "sfrlej"},
                                   {"early_fork", "fsrlje"},
                                   {"unjoined", "sfrle"},
                                   {"own_unjoined", "sFrlJer"},
                                   {"after_join", "sfrljer"}})
    branches.add(planned(name, plan));
  return branches;
}

}  // namespace kernelproof::test
