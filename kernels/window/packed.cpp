#include "kernels/window/packed.hpp"

namespace kernelproof::window {

PackedNetwork pack_network(Setup& setup, const Network& network, const Packing& packing) {
  std::vector<Float16> table;
  // Rounded up, so that a kernel may read whole tiles past a short edge.
  const auto reserve = [&](int count) {
    const auto offset = static_cast<std::int32_t>(table.size());
    table.resize(offset + (count + 63) / 64 * 64);
    return offset;
  };
  const auto pack = [&](const Linear& linear) {
    const PackedLinear packed{linear.inputs, linear.outputs,
                              reserve(linear.inputs * linear.outputs), reserve(linear.outputs)};
    for (int output = 0; output < linear.outputs; ++output) {
      table[packed.bias + output] = Float16(linear.bias[output]);
      for (int input = 0; input < linear.inputs; ++input) {
        table[packed.weight + packing.place(linear, output, input)] =
            Float16(linear.weight[output * linear.inputs + input]);
      }
    }
    return packed;
  };
  PackedNetwork packed;
  for (const Layer& layer : network) {
    const std::int32_t first = reserve(static_cast<int>(layer.table.size()));
    for (int i = 0; i < std::ssize(layer.table); ++i) {
      const int head = i / window_tokens / window_tokens;
      const int query = packing.token(i / window_tokens % window_tokens);
      table[first + i] = Float16(layer.table[(head * window_tokens + query) * window_tokens +
                                             packing.token(i % window_tokens)]);
    }
    packed.layers.push_back({layer.tiling, layer.heads, first, pack(layer.before), pack(layer.qkv),
                             pack(layer.out), pack(layer.up), pack(layer.down), pack(layer.after)});
    packed.kinds.push_back(
        {layer.channels, layer.position_only, layer.before_kind, layer.after_kind});
  }
  packed.weights = setup.upload("weights", table);
  return packed;
}

}  // namespace kernelproof::window
