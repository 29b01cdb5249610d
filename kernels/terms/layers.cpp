#include "kernels/terms/layers.hpp"

#include <sstream>

namespace kernelproof::terms {
namespace {

Weights pack(const Layer& layer, std::span<const float> weight, const std::vector<int>& terms) {
  const std::int64_t depth = layer.size * layer.size * layer.inputs;
  Weights packed{{}, (std::ssize(terms) * layer.outputs + 15) / 16 * 16};
  packed.values.resize(depth * packed.columns);
  for (std::int64_t column = 0; column < std::ssize(terms) * layer.outputs; ++column) {
    for (std::int64_t k = 0; k < depth; ++k) {
      const float value = weight[column % layer.outputs * depth + k];
      packed.values[k * packed.columns + column] =
          to_bf16(terms[column / layer.outputs] == 0 ? value : value - to_bf16(value));
    }
  }
  return packed;
}

}  // namespace

std::vector<Layer> bind_layers(const Setup& setup) {
  const Case& spec = setup.spec();
  std::vector<Layer> layers;
  Shape before = setup.shape("image");
  std::istringstream names(spec.text("layers"));
  for (std::string name; std::getline(names, name, ',');) {
    const Shape& shape = setup.shape(name + ".weight");
    const Shape& after = setup.shape(name + ".stacked");
    Layer& layer = layers.emplace_back(Layer{
        name, shape[1], spec.integer(name + ".stride"), shape[3], shape[0],
        spec.integer(name + ".activation_terms"), after[0] > before[0], before[1], before[0]});
    const auto weight = setup.constant(name + ".weight").values<float>();
    layer.separate = {pack(layer, weight, {0}), pack(layer, weight, {1})};
    layer.stacked = pack(layer, weight, {0, 1});
    before = after;
  }
  return layers;
}

}  // namespace kernelproof::terms
