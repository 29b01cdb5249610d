// Softmax in four kernels. In each, a group of threads owns a row and goes through it with vector
// loads; the stream orders the kernels, so nothing races.
#include "kernels/softmax/cuda/row_group.cuh"
#include "kernels/softmax/cuda/variants.hpp"

namespace kernelproof::softmax {
namespace {

enum class Stage { max, exp, sum, divide };

template <Stage S, int Threads, int Vectors, bool Interleaved>
__global__ void __launch_bounds__(RowGroup<Threads>::block_threads)
    staged(Rows rows, float* by_row) {
  using Part = Fragment<Threads, Vectors, Interleaved>;
  const RowGroup<Threads> group(rows);
  float max = -INFINITY;
  double sum = 0;
  for (std::int64_t at = 0; at < group.size; at += Part::capacity) {
    Part part(group.thread, group.size - at);
    float* output = rows.output + group.first + at;
    if constexpr (S == Stage::max || S == Stage::exp) {
      part.template load<Access::read_only>(rows.input + group.first + at, -INFINITY);
    } else {
      part.template load<Access::plain>(output, 0);
    }
    if constexpr (S == Stage::max) max = fmaxf(max, part.fold(Larger{}));
    if constexpr (S == Stage::exp) part.exponentiate(by_row[group.row]);
    if constexpr (S == Stage::sum) sum += part.fold(Added{});
    if constexpr (S == Stage::divide) part.scale(1 / by_row[group.row]);
    if constexpr (S == Stage::exp || S == Stage::divide) part.store(output);
  }
  if constexpr (S == Stage::max || S == Stage::sum) {
    const float total =
        S == Stage::max ? group.fold(max, Larger{}) : group.fold(static_cast<float>(sum), Added{});
    if (group.thread == 0 && group.size > 0) by_row[group.row] = total;
  }
}

template <int Threads, int Vectors, bool Interleaved>
CudaLaunch stages(Setup& setup) {
  const Rows rows = bind_rows(setup);
  auto* maxima = setup.allocate<float>("maxima", Role::scratch, {rows.count});
  auto* sums = setup.allocate<float>("sums", Role::scratch, {rows.count});
  return [=, grid = RowGroup<Threads>::grid(rows)](CudaStream& stream) {
    stream.launch(staged<Stage::max, Threads, Vectors, Interleaved>, grid, rows, maxima);
    stream.launch(staged<Stage::exp, Threads, Vectors, Interleaved>, grid, rows, maxima);
    stream.launch(staged<Stage::sum, Threads, Vectors, Interleaved>, grid, rows, sums);
    stream.launch(staged<Stage::divide, Threads, Vectors, Interleaved>, grid, rows, sums);
  };
}

template <bool Interleaved>
CudaLaunch by_width(Setup& setup, std::int64_t longest) {
  if (longest <= 256) return stages<16, 2, Interleaved>(setup);
  if (longest <= 2048) return stages<64, 4, Interleaved>(setup);
  return stages<256, 4, Interleaved>(setup);
}

}  // namespace

CudaLaunch prepare_staged(Setup& setup) {
  const RowWidths widths = row_widths(setup);
  return (widths.aligned ? by_width<false> : by_width<true>)(setup, widths.longest);
}

}  // namespace kernelproof::softmax
