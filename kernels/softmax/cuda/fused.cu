// Softmax in one kernel. A group of threads owns a row and touches no other, so nothing races.
#include "kernels/softmax/cuda/row_group.cuh"
#include "kernels/softmax/cuda/variants.hpp"

namespace kernelproof::softmax {
namespace {

// Reads a row once, into registers, and writes it once.
template <int Threads, int Vectors, bool Interleaved>
__global__ void __launch_bounds__(RowGroup<Threads>::block_threads) fused_in_registers(Rows rows) {
  const RowGroup<Threads> group(rows);
  Fragment<Threads, Vectors, Interleaved> part(group.thread, group.size);
  part.template load<Access::read_only>(rows.input + group.first, -INFINITY);
  part.exponentiate(group.fold(part.fold(Larger{}), Larger{}));
  part.scale(1 / group.fold(part.fold(Added{}), Added{}));
  part.store(rows.output + group.first);
}

constexpr int wide_threads = 1024;

// For a row that no block can hold: reads it for its maximum and sum together, and again to write
// it. The second pass runs backwards, so that it starts with what is still in cache.
template <bool Interleaved>
__global__ void __launch_bounds__(wide_threads) fused_any_width(Rows rows) {
  using Part = Fragment<wide_threads, 4, Interleaved>;
  const RowGroup<wide_threads> group(rows);
  const float* input = rows.input + group.first;
  float own_max = -INFINITY;
  double own_sum = 0;
  std::int64_t at = 0;
  for (; at < group.size; at += Part::capacity) {
    Part part(group.thread, group.size - at);
    part.template load<Access::read_only>(input + at, -INFINITY);
    const float max = fmaxf(own_max, part.fold(Larger{}));
    if (max > own_max) own_sum *= __expf(own_max - max);
    part.exponentiate(finite_or_zero(max));
    own_sum += part.fold(Added{});
    own_max = max;
  }
  const float max = group.fold(own_max, Larger{});
  const float sum = group.fold(static_cast<float>(own_sum) * __expf(own_max - max), Added{});
  while ((at -= Part::capacity) >= 0) {
    Part part(group.thread, group.size - at);
    part.template load<Access::read_only>(input + at, -INFINITY);
    part.exponentiate(max);
    part.scale(1 / sum);
    part.template store<Access::last_use>(rows.output + group.first + at);
  }
}

struct Choice {
  std::int64_t capacity;
  void (*aligned)(Rows);
  void (*interleaved)(Rows);
  Grid (*grid)(const Rows&);
};

template <int Threads, int Vectors>
Choice in_registers() {
  return {Fragment<Threads, Vectors>::capacity, fused_in_registers<Threads, Vectors, false>,
          fused_in_registers<Threads, Vectors, true>, RowGroup<Threads>::grid};
}

Choice choose(std::int64_t longest, bool few_rows) {
  // With too few rows to fill the device, more threads to a row shorten each one's work.
  for (const Choice& choice :
       {in_registers<4, 1>(), in_registers<16, 1>(), in_registers<16, 2>(), in_registers<32, 2>(),
        in_registers<32, 4>(), few_rows ? in_registers<128, 2>() : in_registers<32, 8>(),
        in_registers<128, 4>(), in_registers<256, 4>(), in_registers<256, 8>(),
        in_registers<512, 8>(), in_registers<1024, 8>()}) {
    if (longest <= choice.capacity) return choice;
  }
  return {INT64_MAX, fused_any_width<false>, fused_any_width<true>, RowGroup<wide_threads>::grid};
}

}  // namespace

CudaLaunch prepare_fused(Setup& setup) {
  const Rows rows = bind_rows(setup);
  const RowWidths widths = row_widths(setup);
  const Choice choice = choose(widths.longest, rows.count < 8 * setup.processors());
  return [rows, grid = choice.grid(rows),
          kernel = widths.aligned ? choice.aligned : choice.interleaved](CudaStream& stream) {
    stream.launch(kernel, grid, rows);
  };
}

}  // namespace kernelproof::softmax
