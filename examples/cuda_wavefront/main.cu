// A task graph of one's own: an n x n wavefront, in which a cell needs the one above it and the one
// to its left. The kernel records a trace, and `run` checks that against the declared edges.
#include <algorithm>

#include <kernelproof/cuda_tasks.cuh>
#include <kernelproof/kernelproof.hpp>
using namespace kernelproof;

constexpr int width = 32;  // Floats in a cell, and threads in a block.

// A block owns whole rows and goes through them in order, so it waits only for the row above, whose
// block is running too, since the grid is cooperative. `done` counts each row's finished cells.
template <bool Traced>
__global__ void sweep(const float* x, float* y, int n, std::int32_t* done, SpinLimit limit,
                      TaskRecord* records) {
  for (int row = blockIdx.x; row < n; row += gridDim.x) {
    for (int col = 0; col < n; ++col) {
      if (threadIdx.x == 0 && row > 0)
        wait_until(limit, [&] { return load_acquire(done + row - 1) > col; });
      __syncthreads();
      const std::int64_t start_ns = Traced ? global_time_ns() : 0;
      const std::int64_t at = (std::int64_t{row} * n + col) * width + threadIdx.x;
      y[at] = x[at] + 0.25F * ((row > 0 ? y[at - n * width] : 0) + (col > 0 ? y[at - width] : 0));
      __syncthreads();
      if (threadIdx.x != 0) continue;
      if (Traced) record_task(records, row * n + col, {}, blockIdx.x, start_ns);
      store_release(done + row, col + 1);
    }
  }
}

TaskGraph task_graph(const Shape& size) {
  const auto n = static_cast<int>(size[0]);
  TaskGraph graph{std::vector<Task>(n * n), {}, {}};
  for (int id = 0; id < n * n; ++id) {
    if (id >= n) graph.edges.push_back({id - n, id});
    if (id % n > 0) graph.edges.push_back({id - 1, id});
  }
  return graph;
}

CudaLaunch persistent(Setup& setup) {
  require_cooperative_launch();
  const auto kernel = setup.traced() ? sweep<true> : sweep<false>;
  const int resident = blocks_per_sm(kernel, width);
  const auto n = static_cast<int>(setup.shape("x")[0]);
  const Grid grid{std::min(n, resident * setup.processors()), width, 0, true};
  return [=, x = setup.data<float>("x"), y = setup.data<float>("y"),
          done = setup.allocate<std::int32_t>("done", Role::scratch, {n}),
          records = setup.task_records({resident, true})](CudaStream& stream) {
    cudaMemsetAsync(done, 0, n * sizeof(*done), stream);
    stream.launch(kernel, grid, x, y, n, done, stream.spin_limit(), records);
  };
}

int main(int argc, char** argv) {
  Benchmark wavefront("wavefront", {64}, [](Layout& layout) {
    layout.input<float>("x", {layout.size[0], layout.size[0], width});
    layout.output<float>("y", {layout.size[0], layout.size[0], width});
  });
  wavefront.reference = [](Values& values) {
    const Array x = values["x"], y = values["y"];
    const std::int64_t row = x.shape()[1] * width;
    for (std::int64_t i = 0; i < y.size(); ++i) {
      y[i] = x[i] + 0.25 * ((i >= row ? y[i - row] : 0) + (i % row >= width ? y[i - width] : 0));
    }
  };
  wavefront.task_graph = task_graph;
  wavefront.add(cuda_variant("persistent", persistent));
  return run_main(argc, argv, {wavefront});
}
