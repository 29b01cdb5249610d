// Softmax in four kernels. In each, a group of threads owns a row and goes through it with vector
// loads; the stream orders the kernels, so nothing races.
#include "kernels/softmax/cuda/row_group.cuh"
#include "kernels/softmax/cuda/variants.hpp"

namespace kernelproof::softmax {
namespace {

enum class Stage { max, exp, sum, divide };

template <Stage S, class T, int Threads, int Count>
__global__ void __launch_bounds__(RowGroup<Threads>::block_threads)
    staged(RowsOf<T> rows, float* terms, float* by_row) {
  using Part = Fragment<T, Threads, Count>;
  const RowGroup<Threads> group(rows);
  float max = -INFINITY;
  double sum = 0;
  for (std::int64_t at = 0; at < group.size; at += Part::capacity) {
    Part part(group.thread, group.first + at, group.size - at);
    if constexpr (S == Stage::max || S == Stage::exp) {
      part.template load<Access::read_only>(rows.input, -INFINITY);
    } else {
      part.template load<Access::plain>(terms, 0);
    }
    if constexpr (S == Stage::max) max = fmaxf(max, part.fold(Larger{}));
    if constexpr (S == Stage::exp) part.exponentiate(by_row[group.row]);
    if constexpr (S == Stage::exp) part.store(terms);
    if constexpr (S == Stage::sum) sum += part.fold(Added{});
    if constexpr (S == Stage::divide) part.scale(1 / by_row[group.row]);
    if constexpr (S == Stage::divide) part.store(rows.output);
  }
  if constexpr (S == Stage::max || S == Stage::sum) {
    const float total =
        S == Stage::max ? group.fold(max, Larger{}) : group.fold(static_cast<float>(sum), Added{});
    if (group.thread == 0 && group.size > 0) by_row[group.row] = total;
  }
}

template <int Threads, int Count, class T>
CudaLaunch stages(Setup& setup, const RowsOf<T>& rows) {
  auto* maxima = setup.allocate<float>("maxima", Role::scratch, {rows.count});
  auto* sums = setup.allocate<float>("sums", Role::scratch, {rows.count});
  float* terms = room_for_terms(setup, rows);
  return [=, grid = RowGroup<Threads>::grid(rows.count)](CudaStream& stream) {
    stream.launch(staged<Stage::max, T, Threads, Count>, grid, rows, terms, maxima);
    stream.launch(staged<Stage::exp, T, Threads, Count>, grid, rows, terms, maxima);
    stream.launch(staged<Stage::sum, T, Threads, Count>, grid, rows, terms, sums);
    stream.launch(staged<Stage::divide, T, Threads, Count>, grid, rows, terms, sums);
  };
}

}  // namespace

CudaLaunch prepare_staged(Setup& setup) {
  return with_rows(setup, [&, longest = row_widths(setup).longest](auto rows) {
    if (longest <= 256) return stages<16, 8>(setup, rows);
    return longest <= 2048 ? stages<64, 16>(setup, rows) : stages<256, 16>(setup, rows);
  });
}

}  // namespace kernelproof::softmax
