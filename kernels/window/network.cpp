#include "kernels/window/network.hpp"

#include <algorithm>
#include <sstream>

namespace kernelproof::window {
namespace {

class Binder {
 public:
  Binder(const Setup& setup, const std::string& name)
      : setup_(setup), name_(name), prefix_(name + ".") {}

  Layer bind() const {
    Layer layer{.name = name_, .position_only = !has("q.weight")};
    layer.before_kind = has("embed.weight")    ? Before::embed
                        : has("expand.weight") ? Before::expand
                                               : Before::none;
    layer.after_kind = has("merged") ? After::merge : has("head") ? After::head : After::none;
    const Shape& grid = setup_.shape(prefix_ + (has("full") ? "full" : "head"));
    const auto width = static_cast<std::int32_t>(grid[1]);
    const auto height = static_cast<std::int32_t>(grid[0]);
    const auto shift = setup_.constant(prefix_ + "shift").values<std::int32_t>();
    layer.tiling = {
        width, height, shift[0], shift[1], std::max(2 * width - 2, 1), std::max(2 * height - 2, 1)};
    layer.before = linear({"embed", "expand"});
    layer.qkv = linear({"q", "k", "v"}, "gain1");
    layer.out = linear({"out"});
    layer.up = linear({"mlp1"}, "gain2");
    layer.down = linear({"mlp2"});
    layer.after = linear({"merge", "head"});
    layer.table = values("table");
    layer.channels = layer.out.outputs;
    layer.heads = layer.out.inputs / head_columns;
    layer.timed = wiring(false);
    if (setup_.spec().integer("probes") != 0) layer.probe = wiring(true);
    return layer;
  }

 private:
  bool has(const std::string& part) const {
    return std::ranges::count(setup_.spec().buffers, prefix_ + part, &Buffer::name) > 0;
  }

  std::vector<float> values(const std::string& part) const {
    const Tensor tensor = setup_.constant(prefix_ + part).converted(DType::f32);
    return {tensor.values<float>().begin(), tensor.values<float>().end()};
  }

  // The outputs of those parts that the layer has, one after another.
  Linear linear(const std::vector<std::string>& parts, const char* gain = nullptr) const {
    Linear joined;
    for (const std::string& part : parts) {
      if (!has(part + ".weight")) continue;
      const Shape& shape = setup_.shape(prefix_ + part + ".weight");
      joined.outputs += static_cast<int>(shape[0]);
      joined.inputs = static_cast<int>(shape[1]);
      std::ranges::copy(values(part + ".weight"), std::back_inserter(joined.weight));
      if (has(part + ".bias")) joined.bias = values(part + ".bias");
    }
    joined.bias.resize(joined.outputs);
    if (gain == nullptr) return joined;
    const std::vector<float> gains = values(gain);
    for (std::size_t i = 0; i < joined.weight.size(); ++i)
      joined.weight[i] *= gains[i % gains.size()];
    return joined;
  }

  Wiring wiring(bool probe) const {
    const auto input = [&](const char* part) -> const Float16* {
      if (!setup_.spec().parameters.contains(prefix_ + part)) return nullptr;
      return setup_.data<Float16>(probe ? prefix_ + part : setup_.spec().text(prefix_ + part));
    };
    const auto output = [&](const char* part) {
      return has(part) ? setup_.data<Float16>(prefix_ + part + (probe ? ".isolated" : ""))
                       : nullptr;
    };
    return {input("input"), input("skip"), output("full"), output(has("head") ? "head" : "merged")};
  }

  const Setup& setup_;
  std::string name_;
  std::string prefix_;
};

}  // namespace

Network bind_network(const Setup& setup) {
  Network network;
  std::istringstream names(setup.spec().text("layers"));
  for (std::string name; std::getline(names, name, ',');)
    network.push_back(Binder(setup, name).bind());
  return network;
}

void require_even_merges(const Network& network) {
  for (const Layer& layer : network) {
    if (layer.after_kind != After::merge || (layer.tiling.shift_x | layer.tiling.shift_y) % 2 == 0)
      continue;
    throw Unavailable(layer.name +
                      " has an odd shift, so the groups that it merges straddle windows");
  }
}

Stages allocate_stages(Setup& setup, const Network& network) {
  const auto room_for = [&](const char* name, Linear Layer::*linear, int Linear::*columns) {
    std::int64_t most = 0;
    for (const Layer& layer : network)
      most = std::max(most, std::int64_t{layer.tiling.tokens()} * (layer.*linear).*columns);
    return setup.allocate<Float16>(name, Role::scratch, {most});
  };
  return {room_for("x", &Layer::qkv, &Linear::inputs),
          room_for("normalized", &Layer::qkv, &Linear::inputs),
          room_for("qkv", &Layer::qkv, &Linear::outputs),
          room_for("mixed", &Layer::out, &Linear::inputs),
          room_for("attended", &Layer::out, &Linear::outputs),
          room_for("hidden", &Layer::up, &Linear::outputs)};
}

}  // namespace kernelproof::window
