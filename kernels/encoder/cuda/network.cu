// Every step but attention runs over the whole padded batch. A library would choose its tiles, and
// split its sums, by the size of the batch. Here each result is one thread's chain of multiply-adds
// in the order of the inputs, so its bits are the same in any batch. Blocks write different rows or
// columns, and the stream orders the kernels.
#include <array>

#include "kernels/common/cuda/warp.cuh"
#include "kernels/encoder/cuda/network.hpp"

namespace kernelproof::encoder {
namespace {

constexpr int network_threads = 256;
constexpr int tile = 64;  // A block's rows and columns, of which a thread has four by four.
constexpr int tile_depth = 16;

struct DeviceLinear {
  DeviceLinear(Setup& setup, const std::string& name)
      : weight(setup.data<float>(name + ".weight")),
        bias(setup.data<float>(name + ".bias")),
        outputs(static_cast<int>(setup.shape(name + ".weight")[0])),
        inputs(static_cast<int>(setup.shape(name + ".weight")[1])) {}

  const float* weight;
  const float* bias;
  int outputs;
  int inputs;
};

// The rows that a linear layer reads. For a convolution, `frames` is that of an utterance's input:
// output t then reads the frames 2t - 2 to 2t, of which those before the first are zeros.
struct Source {
  const float* start;
  std::int64_t rows;
  int frames = 0;
};

struct alignas(16) ProductSpace {
  float left[tile_depth][tile + 4];
  float right[tile_depth][tile + 4];
};

__device__ __forceinline__ float4 four_at(const float* from) {
  return *reinterpret_cast<const float4*>(from);
}

__global__ void __launch_bounds__(network_threads)
    encoder_linear(DeviceLinear linear, Source source, Ending ending, float* output) {
  auto& space = *dynamic_shared<ProductSpace>();
  const std::int64_t first_row = std::int64_t{blockIdx.x} * tile;
  const int first_column = static_cast<int>(blockIdx.y) * tile;
  const int fetched = static_cast<int>(threadIdx.x) / 4;  // The row and the column that it fetches.
  const int offset = static_cast<int>(threadIdx.x) % 4 * 4;
  std::int64_t from = (first_row + fetched) * linear.inputs;
  int zeros = first_row + fetched < source.rows ? 0 : linear.inputs;  // Leading ones.
  if (source.frames > 0 && zeros == 0) {
    const int steps = (source.frames + 1) / 2;
    const std::int64_t t = (first_row + fetched) % steps;
    from = ((first_row + fetched) / steps * source.frames + 2 * t - 2) * (linear.inputs / 3);
    if (t == 0) zeros = linear.inputs / 3 * 2;
  }
  float4 next_left;
  float4 next_right;
  const auto fetch = [&](int k) {
    next_left = k < zeros ? float4{} : four_at(source.start + (from + k));
    next_right = four_at(linear.weight + (first_column + fetched) * linear.inputs + k);
  };
  const auto show = [&](auto& rows, float4 four) {
    rows[offset][fetched] = four.x;
    rows[offset + 1][fetched] = four.y;
    rows[offset + 2][fetched] = four.z;
    rows[offset + 3][fetched] = four.w;
  };

  const int row = static_cast<int>(threadIdx.x) / 16 * 4;
  const int column = static_cast<int>(threadIdx.x) % 16 * 4;
  const float4 bias = four_at(linear.bias + first_column + column);
  float4 sums[] = {bias, bias, bias, bias};
  fetch(offset);
  for (int start = 0; start < linear.inputs; start += tile_depth) {
    __syncthreads();
    show(space.left, next_left);
    show(space.right, next_right);
    __syncthreads();
    if (start + tile_depth < linear.inputs) fetch(start + tile_depth + offset);
    if (first_row + row >= source.rows) continue;
#pragma unroll
    for (int k = 0; k < tile_depth; ++k) {
      const float4 four = four_at(&space.left[k][row]);
      const float left[] = {four.x, four.y, four.z, four.w};
      const float4 right = four_at(&space.right[k][column]);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        sums[i] = {fmaf(left[i], right.x, sums[i].x), fmaf(left[i], right.y, sums[i].y),
                   fmaf(left[i], right.z, sums[i].z), fmaf(left[i], right.w, sums[i].w)};
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (first_row + row + i >= source.rows) continue;
    float* to = output + (first_row + row + i) * linear.outputs + first_column + column;
    const float4 before = ending == Ending::added ? four_at(to) : float4{};
    const auto end = [&](float sum, float old) {
      return ending == Ending::rectified && sum < 0 ? 0 : sum + old;
    };
    *reinterpret_cast<float4*>(to) = {end(sums[i].x, before.x), end(sums[i].y, before.y),
                                      end(sums[i].z, before.z), end(sums[i].w, before.w)};
  }
}

// A warp scales one row.
__global__ void __launch_bounds__(network_threads)
    encoder_normalize(const float* x, const float* gains, std::int64_t rows, float* output) {
  const std::int64_t row = (std::int64_t{blockIdx.x} * network_threads + threadIdx.x) / warp_size;
  if (row >= rows) return;
  const unsigned column = threadIdx.x % warp_size * 4;
  const float4 halves[] = {four_at(x + row * width + column),
                           four_at(x + row * width + width / 2 + column)};
  float squares = 0;
#pragma unroll
  for (const float4 four : halves)
    squares += (four.x * four.x + four.y * four.y) + (four.z * four.z + four.w * four.w);
  const float factor = rsqrtf(fold_lanes<warp_size>(squares, Added{}) / width + 1e-6F);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    const float4 gain = four_at(gains + i * width / 2 + column);
    *reinterpret_cast<float4*>(output + row * width + i * width / 2 + column) = {
        halves[i].x * factor * gain.x, halves[i].y * factor * gain.y, halves[i].z * factor * gain.z,
        halves[i].w * factor * gain.w};
  }
}

__global__ void __launch_bounds__(network_threads)
    encoder_lengths(const std::int32_t* lengths, std::int64_t count, std::int32_t* subsampled) {
  const std::int64_t i = std::int64_t{blockIdx.x} * network_threads + threadIdx.x;
  if (i < count) subsampled[i] = (lengths[i] + 7) / 8;
}

class DeviceEncoder {
 public:
  DeviceEncoder(Setup& setup, const Batch& whole, Attention attention)
      : convolutions_{{{setup, "conv0"}, {setup, "conv1"}, {setup, "conv2"}}},
        halved_(setup.allocate<float>("halved", Role::scratch,
                                      {whole.count, whole.frames_at(1), width})),
        narrow_(
            setup.allocate<float>("narrow", Role::scratch, {whole.count, whole.steps(), width})),
        wide_(
            setup.allocate<float>("wide", Role::scratch, {whole.count, whole.steps(), 4 * width})) {
    for (std::int64_t i = 0; i < setup.spec().integer("blocks"); ++i)
      blocks_.emplace_back(setup, "block" + std::to_string(i));
    if (attention == Attention::manual)
      scores_ = setup.allocate<float>("scores", Role::scratch,
                                      {whole.count, heads, whole.steps(), whole.steps()});
  }

  void operator()(CudaStream& stream, const Batch& batch) const {
    const auto apply = [&](const DeviceLinear& linear, Source source, Ending ending,
                           float* output) {
      stream.launch(encoder_linear,
                    {dim3((source.rows + tile - 1) / tile, linear.outputs / tile), network_threads,
                     sizeof(ProductSpace)},
                    linear, source, ending, output);
    };
    stream.launch(encoder_lengths,
                  {(batch.count + network_threads - 1) / network_threads, network_threads},
                  batch.lengths, batch.count, batch.encoded_lengths);
    const float* from = batch.features;
    for (std::size_t level = 0; float* to : {halved_, wide_, batch.encoded}) {
      apply(convolutions_[level],
            {from, batch.count * batch.frames_at(level + 1),
             static_cast<int>(batch.frames_at(level))},
            Ending::rectified, to);
      from = to;
      ++level;
    }
    const std::int64_t rows = batch.count * batch.steps();
    const auto normalize = [&](const float* gains) {
      stream.launch(encoder_normalize,
                    {(rows * warp_size + network_threads - 1) / network_threads, network_threads},
                    batch.encoded, gains, rows, narrow_);
    };
    for (const Block<DeviceLinear>& block : blocks_) {
      normalize(block.gain1);
      apply(block.qkv, {narrow_, rows}, Ending::plain, wide_);
      enqueue_attention(stream, {wide_, batch.encoded_lengths, scores_, narrow_, batch.count,
                                 static_cast<int>(batch.steps())});
      apply(block.out, {narrow_, rows}, Ending::added, batch.encoded);
      normalize(block.gain2);
      apply(block.up, {narrow_, rows}, Ending::rectified, wide_);
      apply(block.down, {wide_, rows}, Ending::added, batch.encoded);
    }
  }

 private:
  std::array<DeviceLinear, 3> convolutions_;
  std::vector<Block<DeviceLinear>> blocks_;
  float* halved_;
  float* narrow_;
  float* wide_;
  float* scores_ = nullptr;
};

std::vector<std::int32_t> read_lengths(CudaStream& stream, const Batch& batch) {
  std::vector<std::int32_t> lengths(batch.count);
  cuda_check(cudaMemcpyAsync(lengths.data(), batch.lengths, 4 * lengths.size(),
                             cudaMemcpyDeviceToHost, stream),
             "cudaMemcpyAsync");
  cuda_check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  return lengths;
}

}  // namespace

CudaLaunch cuda_encoder(Setup& setup, Attention attention) {
  return launch_passes<CudaStream>(setup, DeviceEncoder(setup, bind_batch(setup), attention),
                                   read_lengths);
}

}  // namespace kernelproof::encoder
