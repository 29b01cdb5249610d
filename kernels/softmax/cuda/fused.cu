// Softmax in one kernel. A group of threads owns a row and touches no other, so nothing races.
#include "kernels/softmax/cuda/row_group.cuh"
#include "kernels/softmax/cuda/variants.hpp"

namespace kernelproof::softmax {
namespace {

// Reads a row once, into registers, and writes it once.
template <class T, int Threads, int Count>
__global__ void __launch_bounds__(RowGroup<Threads>::block_threads)
    fused_in_registers(RowsOf<T> rows) {
  const RowGroup<Threads> group(rows);
  Fragment<T, Threads, Count> part(group.thread, group.first, group.size);
  part.template load<Access::read_only>(rows.input, -INFINITY);
  part.exponentiate(group.fold(part.fold(Larger{}), Larger{}));
  part.scale(1 / group.fold(part.fold(Added{}), Added{}));
  part.store(rows.output);
}

template <class T>
struct Choice {
  std::int64_t capacity;
  void (*kernel)(RowsOf<T>);
  Grid (*grid)(std::int64_t rows);
};

template <class T, int Threads, int Count>
Choice<T> held = {Threads* Count, fused_in_registers<T, Threads, Count>, RowGroup<Threads>::grid};

template <class T>
CudaLaunch fused(Setup& setup, const RowsOf<T>& rows) {
  const std::int64_t longest = row_widths(setup).longest;
  if (CudaLaunch split = split_few_rows(setup)) return split;
  // With too few rows to fill the device, more threads to a row shorten each one's work.
  const bool few_rows = rows.count < 8 * setup.processors();
  for (const Choice<T>& choice :
       {held<T, 4, 8>, held<T, 8, 8>, held<T, 16, 8>, held<T, 32, 8>, held<T, 32, 16>,
        few_rows ? held<T, 128, 8> : held<T, 32, 32>, held<T, 128, 16>, held<T, 256, 16>,
        held<T, 256, 32>, held<T, 512, 32>, held<T, 1024, 32>}) {
    if (longest > choice.capacity) continue;
    return [=](CudaStream& stream) { stream.launch(choice.kernel, choice.grid(rows.count), rows); };
  }
  return past_one_block(setup);
}

}  // namespace

CudaLaunch prepare_fused(Setup& setup) {
  return with_rows(setup, [&](auto rows) { return fused(setup, rows); });
}

}  // namespace kernelproof::softmax
