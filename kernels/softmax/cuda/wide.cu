// `fused` for wide rows. Several blocks each hold a slice of a row, and exchange only their maxima
// and sums, so the row is read once. They wait for each other only where all are sure to run: in a
// cooperative grid, or in a cluster. Failing both, one block reads the row twice.
#include <kernelproof/cuda_tasks.cuh>

#include "kernels/softmax/cuda/row_group.cuh"
#include "kernels/softmax/cuda/variants.hpp"

namespace kernelproof::softmax {
namespace {

constexpr int slice_count = 32;  // Values in each thread.
constexpr int split_threads = 256;
constexpr int wide_threads = 1024;
constexpr int most_cluster_blocks = 8;  // What every device with clusters allows.

template <class T, int Threads>
class Slice {
 public:
  __device__ __forceinline__ Slice(const RowsOf<T>& rows, int slices)
      : Slice(RowGroup<Threads>(rows, slices), slices, rows.input) {}

  /// `of_slice(i)` gives the `own` of the row's slice i. Each warp merges them, all in one order.
  template <class Moments>
  __device__ __forceinline__ void normalize(int slices, Moments of_slice) {
    float max = -INFINITY;
    float sum = 0;
    for (int i = static_cast<int>(threadIdx.x % warp_size); i < slices; i += warp_size) {
      const float2 other = of_slice(i);
      const float higher = finite_or_zero(fmaxf(max, other.x));
      sum = sum * __expf(max - higher) + other.y * __expf(other.x - higher);
      max = fmaxf(max, other.x);
    }
    const float row_max = fold_lanes<warp_size>(max, Larger{});
    part.scale(__expf(own.x - row_max) /
               fold_lanes<warp_size>(sum * __expf(max - row_max), Added{}));
  }

  Fragment<T, Threads, slice_count> part;
  float2 own;  ///< The maximum, and the sum below it.

 private:
  // Slices are a multiple of 16 bytes long, so that those of an aligned row have no edges.
  static __device__ __forceinline__ auto place(const RowGroup<Threads>& group, int slices) {
    const int length = (static_cast<int>(group.size) + 8 * slices - 1) / (8 * slices) * 8;
    const int before = static_cast<int>(blockIdx.x % slices) * length;
    return Fragment<T, Threads, slice_count>(
        group.thread, group.first + before,
        group.size - before < length ? group.size - before : length);
  }

  __device__ __forceinline__ Slice(const RowGroup<Threads>& group, int slices, const T* input)
      : part(place(group, slices)) {
    part.template load<Access::read_only>(input, -INFINITY);
    own.x = group.fold(part.fold(Larger{}), Larger{});
    part.exponentiate(finite_or_zero(own.x));
    own.y = group.fold(part.fold(Added{}), Added{});
  }
};

template <class T>
__global__ void __launch_bounds__(split_threads)
    fused_split(RowsOf<T> rows, int slices, float2* moments, std::int32_t* barrier,
                SpinLimit limit) {
  Slice<T, split_threads> slice(rows, slices);
  if (threadIdx.x == 0) moments[blockIdx.x] = slice.own;
  grid_barrier(barrier, limit);
  slice.normalize(slices, [&](int i) { return moments[blockIdx.x / slices * slices + i]; });
  slice.part.store(rows.output);
}

// The second barrier keeps a block alive while the others may still read its shared memory.
template <class T, int Threads>
__global__ void __launch_bounds__(Threads) fused_in_cluster(RowsOf<T> rows, int slices) {
  Slice<T, Threads> slice(rows, slices);
  auto* shown = dynamic_shared<float2>();
  if (threadIdx.x == 0) *shown = slice.own;
  cluster_arrive();
  cluster_wait();
  slice.normalize(slices, [&](int i) { return *in_cluster_block(shown, i); });
  cluster_arrive();
  slice.part.store(rows.output);
  cluster_wait();
}

// Reads a row for its maximum and sum together, and again to write it. The second pass runs
// backwards, so that it starts with what is still in cache.
template <class T>
__global__ void __launch_bounds__(wide_threads) fused_any_width(RowsOf<T> rows) {
  using Part = Fragment<T, wide_threads, 16>;
  const RowGroup<wide_threads> group(rows);
  float own_max = -INFINITY;
  double own_sum = 0;
  std::int64_t at = 0;
  for (; at < group.size; at += Part::capacity) {
    Part part(group.thread, group.first + at, group.size - at);
    part.template load<Access::read_only>(rows.input, -INFINITY);
    const float max = fmaxf(own_max, part.fold(Larger{}));
    if (max > own_max) own_sum *= __expf(own_max - max);
    part.exponentiate(finite_or_zero(max));
    own_sum += part.fold(Added{});
    own_max = max;
  }
  const float max = group.fold(own_max, Larger{});
  const float sum = group.fold(static_cast<float>(own_sum) * __expf(own_max - max), Added{});
  while ((at -= Part::capacity) >= 0) {
    Part part(group.thread, group.first + at, group.size - at);
    part.template load<Access::read_only>(rows.input, -INFINITY);
    part.exponentiate(max);
    part.scale(1 / sum);
    part.template store<Access::last_use>(rows.output);
  }
}

std::int64_t slices_for(const Setup& setup, int threads) {
  return (row_widths(setup).longest - 1) / (threads * slice_count) + 1;
}

}  // namespace

CudaLaunch split_few_rows(Setup& setup) {
  return with_rows(setup, [&]<class T>(const RowsOf<T>& rows) -> CudaLaunch {
    const std::int64_t slices = slices_for(setup, split_threads);
    if (slices == 1 || rows.count >= setup.processors() || !has_cooperative_launch()) return {};
    const std::int64_t blocks = rows.count * slices;
    if (blocks > std::int64_t{setup.processors()} * blocks_per_sm(fused_split<T>, split_threads))
      return {};
    auto* moments =
        reinterpret_cast<float2*>(setup.allocate<float>("moments", Role::scratch, {blocks, 2}));
    auto* barrier = setup.allocate<std::int32_t>("barrier", Role::state, {1});
    return [=](CudaStream& stream) {
      stream.launch(fused_split<T>, {blocks, split_threads, 0, true}, rows, slices, moments,
                    barrier, stream.spin_limit());
    };
  });
}

CudaLaunch past_one_block(Setup& setup) {
  return with_rows(setup, [&]<class T>(const RowsOf<T>& rows) -> CudaLaunch {
    // Two blocks of half the size share an SM, so one can read while the other computes.
    const int threads = slices_for(setup, wide_threads / 2) <= most_cluster_blocks
                            ? wide_threads / 2
                            : wide_threads;
    const auto kernel = threads == wide_threads ? fused_in_cluster<T, wide_threads>
                                                : fused_in_cluster<T, wide_threads / 2>;
    const std::int64_t slices = slices_for(setup, threads);
    if (slices > most_cluster_blocks || code_architecture(kernel) < 90 || !has_cluster_launch())
      return [=](CudaStream& stream) {
        stream.launch(fused_any_width<T>, {rows.count, wide_threads}, rows);
      };
    const Grid grid{rows.count * slices, threads, sizeof(float2), false, static_cast<int>(slices)};
    return [=](CudaStream& stream) { stream.launch(kernel, grid, rows, slices); };
  });
}

}  // namespace kernelproof::softmax
