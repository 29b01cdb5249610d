// A whole layer in one kernel, with a block for each window. A warp reads and writes only its own
// tokens' rows of `x` until they are merged; keys and values are shared, with a barrier on each
// side of their writing. Windows write different tokens.
#include "kernels/window/cuda/warp_tiles.cuh"

namespace kernelproof::window {
namespace {

template <int C>
struct BlockSpace : AttentionSpace {
  __half x[window_tokens][C + padding];
};

template <int C>
struct FusedLayer {
  static constexpr int stride = C + padding;

  __device__ Eight bias(const PackedLinear& linear, int column) const {
    return Eight::load(weights + linear.bias + column);
  }
  __device__ __half* row() const { return block.x[token.slot]; }
  __device__ const __half* warp_rows() const { return block.x[16 * warp_index()]; }

  __device__ void load() {
    if (kind.before == Before::none) {
      for (int column = lane_column(); column < C; column += 16)
        copy_eight(row() + column, wiring.input + token.fine * C + column);
      return;
    }
    const bool expands = kind.before == Before::expand;
    const PackedLinear linear = layer.before;
    const int first =
        expands ? (token.y % 2 * 2 + token.x % 2) * C : 0;  // The same across the warp.
    const Float16* input =
        wiring.input + (expands ? token.coarse : token.fine) * linear.inputs + lane_column();
    Sums<C / 16> sums;
    for (int k = 0; k < linear.inputs; k += 16) {
      copy_eight(space.own(), input + k);
      sums.add_weighted(space, space.work[0], work_stride,
                        weights + linear.weight + k * linear.outputs + first, linear.outputs, 16);
    }
    sums.each(space, [&](int column, Eight values) {
      values = values + bias(linear, first + column);
      (expands ? values + Eight::load(wiring.skip + token.fine * C + column) : values.relu())
          .store(row() + column);
    });
  }

  // One of q, k and v for one head. The token's scale commutes with the product.
  __device__ void project(int index, float scale, __half* into) {
    Sums<2> sums;
    sums.add_weighted(space, warp_rows(), stride, weights + layer.qkv.weight + index * head_columns,
                      layer.qkv.outputs, C);
    sums.each(space, [&](int column, Eight values) { (values * scale).store(into + column); });
  }

  __device__ void add_to_row(const Sums<C / 16>& sums, const PackedLinear& linear) {
    sums.each(space, [&](int column, Eight values) {
      (Eight::load(row() + column) + values + bias(linear, column)).store(row() + column);
    });
  }

  __device__ void attention() {
    float squares = 0;
    for (int column = lane_column(); column < C; column += 16)
      squares = Eight::load(row() + column).add_squares(squares);
    const float scale = inverse_rms(squares, C);
    Sums<C / 16> sums;
    for (int head = 0; head < layer.heads; ++head) {
      __syncthreads();
      if (!kind.position_only) {
        project(head, scale, space.work[lane_row()]);
        project(layer.heads + head, scale, block.head.keys[token.slot]);
      }
      project((kind.position_only ? 0 : 2 * layer.heads) + head, scale,
              block.head.values[token.slot]);
      __syncthreads();
      attend(space, block.head, weights + layer.table + head * window_tokens * window_tokens,
             kind.position_only);
      sums.add_weighted(space, space.work[0], work_stride,
                        weights + layer.out.weight + head * head_columns * C, C, head_columns);
    }
    add_to_row(sums, layer.out);
  }

  __device__ void mlp() {
    Sums<C / 16> sums;
#pragma unroll 1
    for (int first = 0; first < 4 * C; first += 64) {
      Sums<4> hidden;
      hidden.add_weighted(space, warp_rows(), stride, weights + layer.up.weight + first, 4 * C, C);
      hidden.each(space, [&](int column, Eight values) {
        (values + bias(layer.up, first + column)).gelu().store(&space.work[lane_row()][column]);
      });
      sums.add_weighted(space, space.work[0], work_stride, weights + layer.down.weight + first * C,
                        C, 64);
    }
    add_to_row(sums, layer.down);
  }

  // For the head, a warp does all columns of its tokens; for a merge, some columns of all groups.
  __device__ void finish() {
    for (int column = lane_column(); column < C && token.inside && wiring.full != nullptr;
         column += 16) {
      copy_eight(wiring.full + token.fine * C + column, row() + column);
    }
    if (kind.after == After::none) return;
    const bool merges = kind.after == After::merge;
    const PackedLinear linear = layer.after;
    __syncthreads();
    for (int first = merges ? 16 * warp_index() : 0; first < linear.outputs;
         first += merges ? 64 : 16) {
      Sums<1> sums;
      for (int corner = 0; corner < (merges ? 4 : 1); ++corner) {
        sums.add_weighted(space, merges ? block.x[16 * corner] : warp_rows(), stride,
                          weights + linear.weight + corner * C * linear.outputs + first,
                          linear.outputs, C);
      }
      const Eight values = space.spread(sums.tile[0]);
      const int column = first + lane_column();
      if (!token.inside || column >= linear.outputs) continue;
      (values + bias(linear, column))
          .store(wiring.after + (merges ? token.coarse : token.fine) * linear.outputs + column);
    }
  }

  const PackedLayer& layer;
  const LayerKind& kind;
  const Wiring& wiring;
  const __half* weights;
  BlockSpace<C>& block;
  WarpSpace& space;
  Token token;
};

template <int C>
__global__ void __launch_bounds__(block_threads, 2)
    fused_layer(PackedLayer layer, LayerKind kind, Wiring wiring, const Float16* weights) {
  auto& block = *dynamic_shared<BlockSpace<C>>();
  FusedLayer<C> run{layer,
                    kind,
                    wiring,
                    as_halves(weights),
                    block,
                    block.warps[warp_index()],
                    Token(layer.tiling)};
  run.load();
  run.attention();
  run.mlp();
  run.finish();
}

using Kernel = std::pair<decltype(&fused_layer<32>), std::size_t>;  // With its shared memory.

template <int C, int... Wider>
Kernel kernel_for(int channels) {
  if constexpr (sizeof...(Wider) > 0) {
    if (channels > C) return kernel_for<Wider...>(channels);
  }
  return {fused_layer<C>, sizeof(BlockSpace<C>)};
}

}  // namespace

CudaLaunch cuda_fused(Setup& setup, const Network& network) {
  require_even_merges(network);
  const auto enqueue = [packed = pack_for_cuda(setup, network)](CudaStream& stream, std::size_t i,
                                                                const Wiring& wiring) {
    const Tiling& tiling = packed.layers[i].tiling;
    const auto [kernel, shared_bytes] = kernel_for<32, 64, 96, 128, 160>(packed.kinds[i].channels);
    stream.launch(kernel, {{tiling.windows_x(), tiling.windows_y()}, block_threads, shared_bytes},
                  packed.layers[i], packed.kinds[i], wiring, packed.weights);
  };
  return launch_layers<CudaStream>(setup, network, enqueue);
}

}  // namespace kernelproof::window
