// A layer as a kernel's arguments: its sizes, and where its weights lie in one fp16 table.
#pragma once

#include <functional>

#include "kernels/window/network.hpp"

namespace kernelproof::window {

/// Offsets count elements, and are multiples of 16.
struct PackedLinear {
  std::int32_t inputs, outputs;
  std::int32_t weight, bias;
};

/// The shaders repeat this layout.
struct PackedLayer {
  Tiling tiling;
  std::int32_t heads;
  std::int32_t table;
  PackedLinear before, qkv, out, up, down, after;
};

struct LayerKind {
  std::int32_t channels;
  bool position_only;
  Before before;
  After after;
};

struct PackedNetwork {
  const Float16* weights = nullptr;
  std::vector<PackedLayer> layers;
  std::vector<LayerKind> kinds;
};

/// How a backend wants its weights.
struct Packing {
  /// The place of weight[output][input].
  std::function<int(const Linear&, int output, int input)> place;
  /// The place in its window of the token that a kernel has in this slot.
  std::function<int(int slot)> token;
};

PackedNetwork pack_network(Setup& setup, const Network& network, const Packing& packing);

}  // namespace kernelproof::window
