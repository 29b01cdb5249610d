// A kernel for each step of a layer. Blocks write different elements, and the stream orders
// kernels.
#include "kernels/window/cuda/warp_tiles.cuh"
#include "kernels/window/staged.hpp"

namespace kernelproof::window {
namespace {

struct Product {
  Form form;
  PackedLinear linear;
  std::int32_t rows;
  std::int32_t width;  // Of the fine grid.
};

__device__ std::int64_t fine_token(int coarse, int corner, int width) {
  return std::int64_t{coarse / (width / 2) * 2 + corner / 2} * width + coarse % (width / 2) * 2 +
         corner % 2;
}

// A warp computes 32 outputs of 16 rows. Rows past the end repeat the last, and are not written.
__global__ void __launch_bounds__(block_threads)
    window_linear(Product product, const Float16* weights, const Float16* input,
                  const Float16* added, Float16* output) {
  WarpSpace& space = dynamic_shared<WarpSpace>()[warp_index()];
  const PackedLinear linear = product.linear;
  const Form form = product.form;
  const int warp_row = window_tokens * static_cast<int>(blockIdx.x) + 16 * warp_index();
  if (warp_row >= product.rows) return;
  const bool live = warp_row + lane_row() < product.rows;
  const int row = live ? warp_row + lane_row() : product.rows - 1;
  const int first = 32 * static_cast<int>(blockIdx.y);
  Sums<2> sums;
  for (int start = 0; start < linear.inputs; start += 64) {
    const int depth = linear.inputs - start < 64 ? linear.inputs - start : 64;
    for (int k = start + lane_column(); k < start + depth; k += 16) {
      const int channels = linear.inputs / 4;
      const std::int64_t from =
          form == Form::merge
              ? fine_token(row, k / channels, product.width) * channels + k % channels
              : std::int64_t{row} * linear.inputs + k;
      copy_eight(&space.work[lane_row()][k - start], input + from);
    }
    sums.add_weighted(space, space.work[0], work_stride,
                      as_halves(weights) + linear.weight + start * linear.outputs + first,
                      linear.outputs, depth);
  }
  sums.each(space, [&](int part, Eight values) {
    const int column = first + part;
    if (!live || column >= linear.outputs) return;
    const int channels = linear.outputs / 4;
    const std::int64_t to =
        form == Form::expand
            ? fine_token(row, column / channels, product.width) * channels + column % channels
            : std::int64_t{row} * linear.outputs + column;
    values = values + Eight::load(weights + linear.bias + column);
    if (form == Form::residual || form == Form::expand) values = values + Eight::load(added + to);
    (form == Form::relu   ? values.relu()
     : form == Form::gelu ? values.gelu()
                          : values)
        .store(output + to);
  });
}

// Two lanes scale one token.
__global__ void __launch_bounds__(block_threads)
    window_normalize(int tokens, int channels, const Float16* x, Float16* output) {
  const int token =
      window_tokens * static_cast<int>(blockIdx.x) + static_cast<int>(threadIdx.x) / 2;
  const std::int64_t first = std::int64_t{token} * channels;
  const int end = token < tokens ? channels : 0;
  float squares = 0;
  for (int column = lane_column(); column < end; column += 16)
    squares = Eight::load(x + first + column).add_squares(squares);
  const float scale = inverse_rms(squares, channels);
  for (int column = lane_column(); column < end; column += 16)
    (Eight::load(x + first + column) * scale).store(output + first + column);
}

// A block attends with one head in one window.
__global__ void __launch_bounds__(block_threads)
    window_attention(PackedLayer layer, bool position_only, const Float16* weights,
                     const Float16* qkv, Float16* output) {
  HeadSpace& shared_head = dynamic_shared<AttentionSpace>()->head;
  WarpSpace& space = dynamic_shared<AttentionSpace>()->warps[warp_index()];
  const Token token(layer.tiling);
  const int head = static_cast<int>(blockIdx.z);
  const int all_heads = layer.heads * head_columns;
  const Float16* own = qkv + token.fine * layer.qkv.outputs + head * head_columns;
  for (int column = lane_column(); column < head_columns; column += 16) {
    copy_eight(&shared_head.values[token.slot][column],
               own + (position_only ? 0 : 2 * all_heads) + column);
    if (position_only) continue;
    copy_eight(&space.work[lane_row()][column], own + column);
    copy_eight(&shared_head.keys[token.slot][column], own + all_heads + column);
  }
  __syncthreads();
  attend(space, shared_head,
         as_halves(weights) + layer.table + head * window_tokens * window_tokens, position_only);
  for (int column = lane_column(); column < head_columns && token.inside; column += 16) {
    copy_eight(output + token.fine * all_heads + head * head_columns + column,
               &space.work[lane_row()][column]);
  }
}

unsigned blocks_for(int count, int each) { return (count + each - 1) / each; }

struct TensorCoreKernels {
  void linear(Form form, const PackedLinear& linear, const Float16* input, const Float16* added,
              Float16* output) const {
    const int rows = layer.tiling.tokens() / (form == Form::expand || form == Form::merge ? 4 : 1);
    stream.launch(window_linear,
                  {{blocks_for(rows, window_tokens), blocks_for(linear.outputs, 32)},
                   block_threads,
                   sizeof(AttentionSpace::warps)},
                  Product{form, linear, rows, layer.tiling.width}, weights, input, added, output);
  }
  void normalize(const Float16* x, Float16* output) const {
    stream.launch(window_normalize,
                  {blocks_for(layer.tiling.tokens(), window_tokens), block_threads},
                  layer.tiling.tokens(), kind.channels, x, output);
  }
  void attend(const Float16* qkv, Float16* output) const {
    stream.launch(
        window_attention,
        {{layer.tiling.windows_x(), layer.tiling.windows_y(), static_cast<unsigned>(layer.heads)},
         block_threads,
         sizeof(AttentionSpace)},
        layer, kind.position_only, weights, qkv, output);
  }

  CudaStream& stream;
  const Float16* weights;
  const PackedLayer& layer;
  const LayerKind& kind;
};

}  // namespace

CudaLaunch cuda_staged(Setup& setup, const Network& network) {
  const auto enqueue = [packed = pack_for_cuda(setup, network),
                        stages = allocate_stages(setup, network)](CudaStream& stream, std::size_t i,
                                                                  const Wiring& wiring) {
    enqueue_stages(TensorCoreKernels{stream, packed.weights, packed.layers[i], packed.kinds[i]},
                   packed.layers[i], packed.kinds[i], wiring, stages);
  };
  return launch_layers<CudaStream>(setup, network, enqueue);
}

}  // namespace kernelproof::window
