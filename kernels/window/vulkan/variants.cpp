#include "kernels/window/vulkan/variants.hpp"

#include "attention.comp.h"
#include "kernels/window/staged.hpp"
#include "layer.comp.h"
#include "linear.comp.h"
#include "normalize.comp.h"

namespace kernelproof::window {
namespace {

constexpr std::uint32_t flat_threads = 64;        // Of linear.comp and normalize.comp.
constexpr std::uint32_t attention_bytes = 12288;  // The shared memory of attention.glsl.

// Weights lie in tiles of four inputs by four outputs, which is what a thread reads at once.
PackedNetwork pack(Setup& setup, const Network& network) {
  const auto place = [](const Linear& linear, int output, int input) {
    return (input / 4 * (linear.outputs / 4) + output / 4) * 16 + input % 4 * 4 + output % 4;
  };
  return pack_network(setup, network, {place, [](int slot) { return slot; }});
}

Groups flat_groups(std::int64_t threads) {
  return fold_groups((threads + flat_threads - 1) / flat_threads);
}

struct StagedKernels {
  // A shader has all its bindings in every form, and leaves alone those that it does not need.
  void linear(Form form, const PackedLinear& linear, const Float16* input, const Float16* added,
              Float16* output) const {
    struct Push {
      PackedLinear linear;
      std::int32_t rows, width;
    };
    const std::int32_t rows =
        layer.tiling.tokens() / (form == Form::expand || form == Form::merge ? 4 : 1);
    stream.dispatch({linear_comp, {static_cast<std::uint32_t>(form)}},
                    flat_groups(std::int64_t{(rows + 3) / 4} * (linear.outputs / 4)),
                    {weights, input, added != nullptr ? added : input, output},
                    Push{linear, rows, layer.tiling.width});
  }
  void normalize(const Float16* x, Float16* output) const {
    stream.dispatch({normalize_comp}, flat_groups(layer.tiling.tokens()), {x, output},
                    std::array{layer.tiling.tokens(), kind.channels / 4});
  }
  void attend(const Float16* qkv, Float16* output) const {
    const std::uint32_t threads = kind.position_only ? 128 : 256;
    stream.dispatch({attention_comp, {threads, kind.position_only}, threads, attention_bytes},
                    {layer.tiling.windows_x(), layer.tiling.windows_y(),
                     static_cast<std::uint32_t>(layer.heads)},
                    {weights, qkv, output}, layer);
  }

  VulkanStream& stream;
  const Float16* weights;
  const PackedLayer& layer;
  const LayerKind& kind;
};

}  // namespace

VulkanLaunch vulkan_staged(Setup& setup, const Network& network) {
  const auto enqueue = [packed = pack(setup, network), stages = allocate_stages(setup, network)](
                           VulkanStream& stream, std::size_t i, const Wiring& wiring) {
    enqueue_stages(StagedKernels{stream, packed.weights, packed.layers[i], packed.kinds[i]},
                   packed.layers[i], packed.kinds[i], wiring, stages);
  };
  return launch_layers<VulkanStream>(setup, network, enqueue);
}

VulkanLaunch vulkan_fused(Setup& setup, const Network& network) {
  require_even_merges(network);
  const auto enqueue = [packed = pack(setup, network)](VulkanStream& stream, std::size_t i,
                                                       const Wiring& wiring) {
    const LayerKind& kind = packed.kinds[i];
    const Tiling& tiling = packed.layers[i].tiling;
    const auto threads = static_cast<std::uint32_t>(4 * kind.channels);
    const Shader shader{
        layer_comp, {threads, kind.position_only}, threads, attention_bytes + 32 * threads};
    stream.dispatch(
        shader, {tiling.windows_x(), tiling.windows_y()},
        {packed.weights, wiring.input, wiring.skip != nullptr ? wiring.skip : wiring.input,
         wiring.full != nullptr ? wiring.full : wiring.after,
         wiring.after != nullptr ? wiring.after : wiring.full},
        packed.layers[i]);
  };
  return launch_layers<VulkanStream>(setup, network, enqueue);
}

}  // namespace kernelproof::window
