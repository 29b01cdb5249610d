// A thread owns every element that lies a whole grid past its first, and reads and writes no other.
// A block joins its threads' results behind one barrier, and the host joins the blocks', so a sum
// has the same order each time. All of it runs on stream 0, between the calls that are measured.
#include "bench/devices/cuda/handles.hpp"
#include "bench/devices/cuda/lanes.cuh"
#include "bench/devices/cuda/tensor_kernels.hpp"

namespace kernelproof::cuda {
namespace lanes {

#include "reference/loops/all.hpp"

constexpr int loop_threads = 128;
constexpr std::size_t most_blocks = 256;
constexpr std::size_t least_per_thread = 8;

template <class T>
inline constexpr bool has_table = std::is_class_v<T> && sizeof(T) == 1;

KERNELPROOF_LOOP void widen(std::span<double> into, DType dtype, const std::byte* from,
                            const double* table) {
  with_type(dtype, [&]<class T>(T /*zero*/) {
    for_each_vector(into.size(), [&](Place place) {
      const T value = reinterpret_cast<const T*>(from)[place.index];
      if constexpr (has_table<T>) {
        into[place.index] = table[value.bits];
      } else {
        into[place.index] = as_double(value);
      }
    });
  });
}

// A table is of bfloat16. Cutting to that, with an odd last bit if anything is lost, keeps all that
// rounding to one byte goes by.
KERNELPROOF_LOOP void narrow(Doubles from, DType dtype, std::byte* into, const std::byte* table) {
  with_type(dtype, [&]<class T>(T /*zero*/) {
    for_each_vector(from.size(), [&](Place place) {
      if constexpr (has_table<T>) {
        const auto bits = std::bit_cast<std::uint32_t>(detail::cut_to_float(from[place.index]));
        into[place.index] = table[bits >> 16 | ((bits & 0xFFFFU) != 0 ? 1U : 0U)];
      } else {
        reinterpret_cast<T*>(into)[place.index] = rounded_to<T>(from[place.index]);
      }
    });
  });
}

KERNELPROOF_LOOP void draw(std::span<double> into, Random random, int bits) {
  for_each_vector(into.size(), [&](Place place) {
    const std::uint64_t top = random.after(place.index).next() >> (64 - bits);
    into[place.index] = static_cast<double>(top) * power_of_two(-bits);
  });
}

KERNELPROOF_LOOP Count count_other_bytes(std::span<const std::uint64_t> words,
                                         const std::uint64_t* others, std::size_t bytes_after) {
  Count found;
  for_each_vector(words.size(), [&](Place place) {
    found.count += words[place.index] != others[place.index] ? 1 : 0;
  });
  const auto* own = reinterpret_cast<const std::uint8_t*>(words.data() + words.size());
  const auto* theirs = reinterpret_cast<const std::uint8_t*>(others + words.size());
  for_each_vector(bytes_after, [&](Place place) {
    found.count += own[place.index] != theirs[place.index] ? 1 : 0;
  });
  return found;
}

struct Axis {
  std::int64_t extent = 1;
  std::int64_t to_step = 0;  // In bytes.
  std::int64_t from_step = 0;
};

/// From the fastest on.
struct Axes {
  static constexpr std::size_t most = 6;
  std::array<Axis, most> each;

  constexpr std::size_t size() const {
    std::size_t elements = 1;
    for (const Axis& axis : each) elements *= axis.extent;
    return elements;
  }
};

KERNELPROOF_LOOP void copy_elements(Axes axes, std::byte* to, const std::byte* from,
                                    std::size_t bytes) {
  for_each_vector(axes.size(), [&](Place place) {
    auto rest = static_cast<std::int64_t>(place.index);
    std::byte* own = to;
    const std::byte* given = from;
#pragma unroll
    for (std::size_t i = 0; i < Axes::most; rest /= axes.each[i++].extent) {
      own += rest % axes.each[i].extent * axes.each[i].to_step;
      given += rest % axes.each[i].extent * axes.each[i].from_step;
    }
    for (std::size_t i = 0; i < bytes; ++i) own[i] = given[i];
  });
}

KERNELPROOF_LOOP void spread_rows(std::span<double> into, std::int64_t first, std::int64_t length,
                                  const double* of_rows) {
  for_each_vector(into.size(), [&](Place place) {
    into[place.index] = of_rows[(first + static_cast<std::int64_t>(place.index)) / length];
  });
}

// A block counts in a table of its own, since few binades take nearly all elements. The order of
// these sums varies, which can move a scale by its last bits.
KERNELPROOF_LOOP void add_to_binades(Doubles exact, const double* squares, Binade* table) {
  __shared__ double sums[binades];
  __shared__ unsigned counts[binades];
  for (int i = threadIdx.x; i < binades; i += loop_threads) sums[i] = counts[i] = 0;
  __syncthreads();
  for_each_vector(exact.size(), [&](Place place) {
    const int binade = binade_of(exact[place.index]);
    atomicAdd(&sums[binade], squares[place.index]);
    atomicAdd(&counts[binade], 1U);
  });
  __syncthreads();
  for (int i = threadIdx.x; i < binades; i += loop_threads) {
    if (counts[i] == 0) continue;
    atomicAdd(&table[i].squares, sums[i]);
    atomicAdd(&table[i].count, static_cast<double>(counts[i]));
  }
}

// A block owns a row at a time. Sizes are ordered as their bits are, so the median is found a byte
// at a time, by counting the sizes that begin as it does.
__global__ void select_medians(RowsToSort rows, double least_mask) {
  __shared__ unsigned counts[256];
  __shared__ std::uint64_t median;
  __shared__ unsigned rank;
  for (std::size_t row = blockIdx.x; row < rows.medians.size(); row += gridDim.x) {
    for (int shift = 56; shift >= 0; shift -= 8) {
      for (int i = threadIdx.x; i < 256; i += blockDim.x) counts[i] = 0;
      __syncthreads();
      const std::uint64_t known = shift == 56 ? 0 : median;
      for (std::int64_t i = threadIdx.x; i < rows.length; i += blockDim.x) {
        const double size = fabs(rows.exact[row * rows.length + i]);
        if (rows.moves[row * rows.length + i] > 0 && size < least_mask &&
            (bits_of(size) ^ known) >> shift < 256)
          atomicAdd(&counts[bits_of(size) >> shift & 255], 1U);
      }
      __syncthreads();
      if (threadIdx.x == 0) {
        unsigned total = 0;
        for (const unsigned count : counts) total += count;
        if (shift == 56) rank = (total - 1) / 2;
        std::uint64_t byte = 0;
        while (total > 0 && rank >= counts[byte]) rank -= counts[byte++];
        median = known | byte << shift;
        rows.medians[row] = std::bit_cast<double>(known | byte << shift);
      }
      __syncthreads();
    }
  }
}

template <auto Loop, class Result, class... Parameters>
__global__ void __launch_bounds__(loop_threads, 1)
    run_loop(Result* of_blocks, Parameters... given) {
  if constexpr (std::is_void_v<Result>) {
    Loop(given...);
  } else {
    __shared__ double room[loop_threads * sizeof(Result) / sizeof(double)];
    auto* const of_threads = reinterpret_cast<Result*>(room);
    of_threads[threadIdx.x] = Loop(given...);
    __syncthreads();
    if (threadIdx.x > 0) return;
    Result total;
    for (int i = 0; i < loop_threads; ++i) join(total, of_threads[i]);
    of_blocks[blockIdx.x] = total;
  }
}

template <class... Parameters, class... Arguments>
void start(void (*kernel)(Parameters...), unsigned blocks, unsigned block_threads,
           Arguments... arguments) {
  const cudaLaunchConfig_t config{blocks, block_threads, 0, nullptr, nullptr, 0};
  KERNELPROOF_CUDA(cudaLaunchKernelEx, &config, kernel, arguments...);
}

void finish() { KERNELPROOF_CUDA(cudaStreamSynchronize, nullptr); }

// Never freed, since the driver may be gone by then.
void* block_results() {
  static void* const results = allocate_mapped<std::array<TallySums, most_blocks>>().release();
  return results;
}

template <auto Loop, class = decltype(Loop)>
struct Launch;

template <auto Loop, class Result, class First, class... Others>
struct Launch<Loop, Result (*)(First, Others...)> {
  static Result call(First first, Others... others) {
    const unsigned blocks =
        std::min(first.size() / (loop_threads * least_per_thread) + 1, most_blocks);
    auto* const results = static_cast<Result*>(block_results());
    start(run_loop<Loop, Result, First, Others...>, blocks, loop_threads, results, first,
          others...);
    if constexpr (!std::is_void_v<Result>) {
      static_assert(sizeof(Result) <= sizeof(TallySums));
      finish();
      Result total;
      for (unsigned i = 0; i < blocks; ++i) join(total, results[i]);
      return total;
    }
  }
};
template <auto Loop>
using Launched = Launch<Loop>;

void copy_along(std::span<const Axis> all, std::byte* to, const std::byte* from,
                std::size_t bytes) {
  if (all.size() <= Axes::most) {
    Axes axes;
    std::ranges::copy(all, axes.each.begin());
    return Launch<&copy_elements>::call(axes, to, from, bytes);
  }
  const Axis& last = all.back();
  for (std::int64_t i = 0; i < last.extent; ++i)
    copy_along(all.first(all.size() - 1), to + i * last.to_step, from + i * last.from_step, bytes);
}

// These two are read by transfers next, which wait for no stream but their own.
void count_binades(Doubles exact, const double* squares, Binade* table) {
  Launch<&add_to_binades>::call(exact, squares, table);
  finish();
}

void find_medians(RowsToSort rows, double least_mask) {
  const auto block_threads = std::clamp<std::int64_t>(rows.length / 256, 1, 8) * 32;
  start(select_medians, std::min(rows.medians.size(), 16 * most_blocks), block_threads, rows,
        least_mask);
  finish();
}

}  // namespace lanes

bool TensorKernels::can_spare(std::size_t bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  KERNELPROOF_CUDA(cudaMemGetInfo, &free, &total);
  return free >= bytes + total / 2;
}

void TensorKernels::copy_strided(const StridedArray& to, const StridedArray& from,
                                 const Shape& shape, std::size_t element_bytes) {
  std::vector<lanes::Axis> axes;
  const auto step = static_cast<std::int64_t>(element_bytes);
  for (std::size_t i = shape.size(); i-- > 0;) {
    axes.push_back({shape[i], to.strides[i] * step, from.strides[i] * step});
  }
  if (axes.size() > lanes::Axes::most)  // One launch then takes the longest.
    std::ranges::stable_sort(axes, std::greater{}, &lanes::Axis::extent);
  cuda_check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  lanes::copy_along(axes, to.start, from.start, element_bytes);
  lanes::finish();
}

bool TensorKernels::same_bytes(const std::byte* one, const std::byte* other, std::size_t bytes) {
  return lanes::Launch<&lanes::count_other_bytes>::call(
             {reinterpret_cast<const std::uint64_t*>(one), bytes / 8},
             reinterpret_cast<const std::uint64_t*>(other), bytes % 8)
             .count == 0;
}

void TensorKernels::widen(DType dtype, const std::byte* from, std::span<double> into) {
  lanes::Launch<&lanes::widen>::call(into, dtype, from,
                                     reinterpret_cast<const double*>(table(dtype, DType::f64)));
}

void TensorKernels::narrow(DType dtype, std::span<const double> from, std::byte* into) {
  lanes::Launch<&lanes::narrow>::call(from, dtype, into, table(DType::bf16, dtype));
  lanes::finish();
}

void TensorKernels::draw(Random random, int bits, std::span<double> into) {
  lanes::Launch<&lanes::draw>::call(into, random, bits);
}

const Loops& TensorKernels::loops() const {
  static const Loops all = lanes::loops_by<lanes::Launched>(
      {lanes::count_binades, 1, lanes::find_medians, lanes::Launch<&lanes::spread_rows>::call});
  return all;
}

const std::byte* TensorKernels::table(DType from, DType to) {
  const auto has_table = []<class T>(T /*zero*/) { return lanes::has_table<T>; };
  if (!with_type(from, has_table) && !with_type(to, has_table)) return nullptr;
  DeviceMemory& memory = tables_[{from, to}];
  if (memory) return memory.get();
  const std::size_t step = dtype_bytes(from);
  Tensor all(from, {std::int64_t{1} << 8 * step});
  for (std::size_t i = 0; i < all.byte_count(); ++i)
    all.bytes()[i] = static_cast<std::byte>(i / step >> 8 * (i % step));
  const Tensor converted = all.converted(to);
  memory = allocate(converted.byte_count());
  upload(memory.get(), converted.bytes());
  return memory.get();
}

}  // namespace kernelproof::cuda
