// As on the CPU, one kernel splits a layer's input, each convolution sums one product of terms (or
// two, stacked), and one kernel combines the sums. A convolution is a matrix product whose rows are
// gathered from under the taps. Each sum takes its depth in one order, in whichever column it lies,
// so both forms give the same bits. Blocks write different sums, and the stream orders the kernels.
#include <cuda_bf16.h>
#include <mma.h>

#include "kernels/terms/cuda/network.hpp"

namespace kernelproof::terms {
namespace {

constexpr int threads = 128;
constexpr int tile_rows = 64;  // 16 for each warp.
constexpr int tile_depth = 32;

std::int64_t round_up(std::int64_t amount, std::int64_t to) { return (amount + to - 1) / to * to; }
Grid thread_each(std::int64_t count) { return {round_up(count, threads) / threads, threads}; }
__device__ __forceinline__ std::int64_t thread_number() {
  return std::int64_t{blockIdx.x} * threads + threadIdx.x;
}

// A transposed layer is four products of 1x1, one for each corner of an output's 2x2 pixels. The
// others are one, whose rows are their output pixels.
struct Geometry {
  int width, height;  // Of the input.
  int channels;       // The inputs, padded so that eight never lie under two taps.
  int size, stride;
  int depth;  // Padded to whole tiles, as `rows` is.
  int corners;
  int out_width;
  std::int64_t pixels;  // Of the output.
  std::int64_t rows;    // Of each corner's product.
};

__global__ void __launch_bounds__(threads)
    terms_split(const float* input, int inputs, bool rectify, Geometry shape, __nv_bfloat16* high,
                __nv_bfloat16* low) {
  const std::int64_t i = thread_number();
  if (i >= std::int64_t{shape.width} * shape.height * shape.channels) return;
  const auto channel = static_cast<int>(i % shape.channels);
  float value = channel < inputs ? input[i / shape.channels * inputs + channel] : 0;
  if (rectify && value < 0) value = 0;
  const __nv_bfloat16 first = __float2bfloat16_rn(value);
  high[i] = first;
  low[i] = __float2bfloat16_rn(value - __bfloat162float(first));
}

template <int Columns>
struct alignas(32) ProductSpace {
  __nv_bfloat16 left[tile_rows][tile_depth + 8];
  __nv_bfloat16 right[tile_depth][Columns + 8];
};

// A block has 64 rows and `Columns` columns of one corner. bf16 products need sm_80.
template <int Columns>
__global__ void __launch_bounds__(threads)
    terms_convolve([[maybe_unused]] Geometry shape, [[maybe_unused]] const __nv_bfloat16* plane,
                   [[maybe_unused]] const __nv_bfloat16* weights, [[maybe_unused]] int columns,
                   [[maybe_unused]] float* sums) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  namespace wmma = nvcuda::wmma;
  auto& space = *dynamic_shared<ProductSpace<Columns>>();
  const auto thread = static_cast<int>(threadIdx.x);
  const std::int64_t first_row = std::int64_t{blockIdx.x} * tile_rows;
  const int row_width = shape.width / shape.stride;
  const int top =
      static_cast<int>((first_row + thread / 2) / row_width) * shape.stride - shape.size / 2;
  const int left =
      static_cast<int>((first_row + thread / 2) % row_width) * shape.stride - shape.size / 2;
  weights += std::int64_t{blockIdx.z} * shape.depth * columns + blockIdx.y * Columns;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> totals[Columns / 16];
#pragma unroll
  for (auto& total : totals) wmma::fill_fragment(total, 0.0F);
  for (int start = 0; start < shape.depth; start += tile_depth) {
    __syncthreads();
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      const int k = thread % 2 * 16 + 8 * part;
      const int tap = (start + k) / shape.channels;
      const int y = top + tap / shape.size;
      const int x = left + tap % shape.size;
      uint4 eight = {};
      if (tap < shape.size * shape.size && y >= 0 && y < shape.height && x >= 0 && x < shape.width)
        eight = *reinterpret_cast<const uint4*>(
            plane + (std::int64_t{y} * shape.width + x) * shape.channels +
            (start + k) % shape.channels);
      *reinterpret_cast<uint4*>(&space.left[thread / 2][k]) = eight;
    }
    for (int i = 8 * thread; i < tile_depth * Columns; i += 8 * threads) {
      *reinterpret_cast<uint4*>(&space.right[i / Columns][i % Columns]) =
          *reinterpret_cast<const uint4*>(weights + (start + i / Columns) * columns + i % Columns);
    }
    __syncthreads();
    if ((first_row + thread / 32 * 16) * shape.corners >= shape.pixels) continue;
#pragma unroll
    for (int k = 0; k < tile_depth; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, __nv_bfloat16, wmma::row_major> a;
      wmma::load_matrix_sync(a, &space.left[thread / 32 * 16][k], tile_depth + 8);
#pragma unroll
      for (int n = 0; n < Columns / 16; ++n) {
        wmma::fragment<wmma::matrix_b, 16, 16, 16, __nv_bfloat16, wmma::row_major> b;
        wmma::load_matrix_sync(b, &space.right[k][16 * n], Columns + 8);
        wmma::mma_sync(totals[n], a, b, totals[n]);
      }
    }
  }
  sums += (blockIdx.z * shape.rows + first_row + thread / 32 * 16) * columns + blockIdx.y * Columns;
#pragma unroll
  for (int n = 0; n < Columns / 16; ++n)
    wmma::store_matrix_sync(sums + 16 * n, totals[n], columns, wmma::mem_row_major);
#endif
}

// Where the sums lie, by activation term and then by weight term.
struct Parts {
  const float* start;
  std::int64_t per_activation_term;
  std::int64_t per_weight_term;
  int columns;
  int activation_terms;
};

// `kept` may be null.
__global__ void __launch_bounds__(threads)
    terms_combine(Geometry shape, Parts parts, const float* bias, int outputs, float* output,
                  float* kept) {
  const std::int64_t i = thread_number();
  if (i >= shape.pixels * outputs) return;
  std::int64_t row = i / outputs;
  if (shape.corners > 1) {
    const std::int64_t y = row / shape.out_width;
    const std::int64_t x = row % shape.out_width;
    row = (y % 2 * 2 + x % 2) * shape.rows + y / 2 * shape.width + x / 2;
  }
  float total = 0;
  for (int term = 0; term < parts.activation_terms; ++term) {
    const float* own =
        parts.start + term * parts.per_activation_term + row * parts.columns + i % outputs;
    const float high = own[0];
    const float low = own[parts.per_weight_term];
    total = term == 0 ? high + low : total + (high + low);
    if (kept == nullptr) continue;
    kept[2 * term * shape.pixels * outputs + i] = high;
    kept[(2 * term + 1) * shape.pixels * outputs + i] = low;
  }
  output[i] = total + bias[i % outputs];
}

__global__ void __launch_bounds__(threads)
    terms_classify(const float* logits, int count, std::int64_t pixels, std::uint8_t* classes) {
  const std::int64_t pixel = thread_number();
  if (pixel >= pixels) return;
  int best = 0;
  for (int i = 1; i < count; ++i)
    best = logits[pixel * count + i] > logits[pixel * count + best] ? i : best;
  classes[pixel] = static_cast<std::uint8_t>(best);
}

Geometry geometry_of(const Layer& layer) {
  const auto narrow = [](std::int64_t value) { return static_cast<int>(value); };
  const int size = layer.transposed ? 1 : narrow(layer.size);
  const int stride = layer.transposed ? 1 : narrow(layer.stride);
  const int channels = narrow(round_up(layer.inputs, 8));
  const int corners = layer.transposed ? 4 : 1;
  const std::int64_t rows = layer.width / stride * (layer.height / stride);
  return {narrow(layer.width),
          narrow(layer.height),
          channels,
          size,
          stride,
          narrow(round_up(size * size * channels, tile_depth)),
          corners,
          narrow(layer.transposed ? 2 * layer.width : layer.width / stride),
          corners * rows,
          round_up(rows, tile_rows)};
}

// [corner][depth][column], in bf16.
struct DeviceWeights {
  DeviceWeights(Setup& setup, const std::string& name, const Layer& layer, const Weights& weights)
      : columns(static_cast<int>(weights.columns)) {
    const Geometry shape = geometry_of(layer);
    std::vector<BFloat16> table(std::int64_t{shape.corners} * shape.depth * columns);
    for (std::int64_t i = 0; i < std::ssize(weights.values); ++i) {
      const std::int64_t tap = i / columns / layer.inputs;
      const std::int64_t k =
          tap * (layer.transposed ? shape.depth : shape.channels) + i / columns % layer.inputs;
      table[k * columns + i % columns] = BFloat16(weights.values[i]);
    }
    values = reinterpret_cast<const __nv_bfloat16*>(setup.upload(layer.name + name, table));
  }

  int columns;
  const __nv_bfloat16* values;
};

struct DevicePlan {
  DevicePlan(Setup& setup, const Layer& layer)
      : name(layer.name),
        transposed(layer.transposed),
        inputs(static_cast<int>(layer.inputs)),
        outputs(static_cast<int>(layer.outputs)),
        activation_terms(static_cast<int>(layer.activation_terms)),
        shape(geometry_of(layer)),
        bias(setup.data<float>(name + ".bias")),
        high(setup, ".hi", layer, layer.separate[0]),
        low(setup, ".lo", layer, layer.separate[1]),
        both(setup, ".both", layer, layer.stacked) {}

  std::int64_t plane_size() const {
    return std::int64_t{shape.width} * shape.height * shape.channels;
  }
  std::int64_t sums_size(const DeviceWeights& weights) const {
    return shape.corners * shape.rows * weights.columns;
  }

  void enqueue_split(CudaStream& stream, const float* input, bool rectify) const {
    stream.launch(terms_split, thread_each(plane_size()), input, inputs, rectify, shape, planes,
                  planes + plane_size());
  }

  template <int Columns = 64>
  void convolve(CudaStream& stream, int term, const DeviceWeights& weights, float* into) const {
    if constexpr (Columns > 16) {
      if (weights.columns % Columns != 0) return convolve<Columns / 2>(stream, term, weights, into);
    }
    stream.launch(terms_convolve<Columns>,
                  {dim3(shape.rows / tile_rows, weights.columns / Columns, shape.corners), threads,
                   sizeof(ProductSpace<Columns>)},
                  shape, planes + term * plane_size(), weights.values, weights.columns, into);
  }

  void enqueue(CudaStream& stream, Form form, float* output, float* kept) const {
    const Parts parts =
        form == Form::stacked
            ? Parts{sums, sums_size(both), outputs, both.columns, activation_terms}
            : Parts{sums, 2 * sums_size(high), sums_size(high), high.columns, activation_terms};
    for (int term = 0; term < activation_terms; ++term) {
      float* own = sums + term * parts.per_activation_term;
      convolve(stream, term, form == Form::stacked ? both : high, own);
      if (form == Form::separate) convolve(stream, term, low, own + parts.per_weight_term);
    }
    stream.launch(terms_combine, thread_each(shape.pixels * outputs), shape, parts, bias, outputs,
                  output, kept);
  }

  std::string name;
  bool transposed;
  int inputs, outputs, activation_terms;
  Geometry shape;
  const float* bias;
  DeviceWeights high, low, both;
  __nv_bfloat16* planes = nullptr;  // All layers share these two.
  float* sums = nullptr;
};

}  // namespace

CudaLaunch cuda_network(Setup& setup, const std::vector<Layer>& layers, Form form) {
  if (code_architecture(terms_convolve<16>) < 80)
    throw Unavailable("bf16 products need a GPU of sm_80 or later, and code compiled for it");
  std::vector<DevicePlan> plans;
  std::int64_t most_planes = 0;
  std::int64_t most_sums = 0;
  for (const Layer& layer : layers) {
    const DevicePlan& plan = plans.emplace_back(setup, layer);
    most_planes = std::max(most_planes, 2 * plan.plane_size());
    most_sums = std::max(most_sums, 2 * plan.activation_terms * plan.sums_size(plan.high));
  }
  auto* planes = setup.allocate<__nv_bfloat16>("planes", Role::scratch, {most_planes});
  auto* sums = setup.allocate<float>("sums", Role::scratch, {most_sums});
  for (DevicePlan& plan : plans) {
    plan.planes = planes;
    plan.sums = sums;
  }
  return [pass = launch_passes<CudaStream>(setup, plans, form),
          logits = setup.data<float>("logits"), classes = setup.data<std::uint8_t>("classes"),
          pixels = setup.size("classes"), count = plans.back().outputs](CudaStream& stream) {
    pass(stream);
    stream.launch(terms_classify, thread_each(pixels), logits, count, pixels, classes);
  };
}

}  // namespace kernelproof::terms
