#include "reference/window/network.hpp"

#include <numbers>

#include "core/text/text.hpp"
#include "reference/dense/dense.hpp"

namespace kernelproof::window {
namespace {

constexpr std::int64_t window_tokens = window_side * window_side;

Tensor seeded_table(const Buffer& buffer, bool position_only, std::uint64_t seed) {
  Tensor logits = dense::uniform(buffer, -2, 2, seed);
  if (!position_only) return logits;
  dense::Matrix rows(logits);
  for (std::int64_t row = 0; row < rows.rows; ++row)
    dense::softmax_in_place({rows[row], window_tokens});
  return rows.tensor(buffer.shape).converted(buffer.dtype);
}

Tensor seeded_constant(const LayerShape& layer, const Buffer& buffer, std::uint64_t seed) {
  const std::string part = buffer.name.substr(layer.name.size() + 1);
  if (part == "shift") return Tensor::of(std::vector(layer.shift.begin(), layer.shift.end()));
  if (part == "table") return seeded_table(buffer, layer.position_only(), seed);
  if (part.starts_with("gain")) return dense::uniform(buffer, 0.5, 1.5, seed);
  if (part.ends_with(".bias")) return dense::uniform(buffer, -0.1, 0.1, seed);
  static const std::map<std::string, double> gains = {{"out.weight", 0.5},
                                                      {"mlp2.weight", 0.5},
                                                      {"merge.weight", 0.7},
                                                      {"expand.weight", 0.7},
                                                      {"embed.weight", std::numbers::sqrt2}};
  return dense::uniform_weights(buffer, gains.contains(part) ? gains.at(part) : 1, buffer.shape[1],
                                seed);
}

}  // namespace

const std::vector<LayerShape>& layers() {
  static const std::vector<LayerShape> all = {
      {"enc0", 0, 32, 2, {0, 0}, "embed", 16, "merge", 64, "", ""},
      {"enc1", 1, 64, 2, {4, 4}, "", 64, "merge", 64, "enc0.merged", ""},
      {"enc2", 2, 64, 2, {0, 0}, "", 64, "merge", 96, "enc1.merged", ""},
      {"enc3", 3, 96, 4, {4, 0}, "", 96, "merge", 128, "enc2.merged", ""},
      {"enc4", 4, 128, 4, {0, 4}, "", 128, "merge", 160, "enc3.merged", ""},
      {"dec5", 5, 160, 8, {0, 0}, "", 160, "", 0, "enc4.merged", ""},
      {"dec4", 4, 128, 4, {4, 0}, "expand", 160, "", 0, "dec5.full", "enc4.full"},
      {"dec3", 3, 96, 4, {0, 4}, "expand", 128, "", 0, "dec4.full", "enc3.full"},
      {"dec2", 2, 64, 2, {4, 4}, "expand", 96, "", 0, "dec3.full", "enc2.full"},
      {"dec1", 1, 64, 2, {2, 6}, "expand", 64, "", 0, "dec2.full", "enc1.full"},
      {"dec0", 0, 32, 2, {4, 4}, "expand", 64, "head", 40, "dec1.full", "enc0.full"}};
  return all;
}

std::vector<std::string> layer_names() {
  std::vector<std::string> names;
  for (const LayerShape& layer : layers()) names.push_back(layer.name);
  return names;
}

std::vector<Buffer> LayerShape::constants() const {
  std::vector<Buffer> buffers = {{name + ".shift", Role::constant, DType::i32, {2}}};
  const auto add = [&](const std::string& part, Shape shape) {
    buffers.push_back({name + "." + part, Role::constant, DType::f16, std::move(shape)});
  };
  const auto add_linear = [&](const std::string& part, std::int64_t out, std::int64_t in) {
    add(part + ".weight", {out, in});
    if (part.size() > 1) add(part + ".bias", {out});  // q, k and v have none.
  };
  if (!before.empty()) add_linear(before, (before == "expand" ? 4 : 1) * channels, input_channels);
  add("gain1", {channels});
  for (const char* part : position_only() ? std::vector{"v"} : std::vector{"q", "k", "v"})
    add_linear(part, heads * head_width, channels);
  add("table", {heads, window_tokens, window_tokens});
  add_linear("out", channels, heads * head_width);
  add("gain2", {channels});
  add_linear("mlp1", 4 * channels, channels);
  add_linear("mlp2", channels, 4 * channels);
  if (!after.empty()) add_linear(after, after_channels, (after == "merge" ? 4 : 1) * channels);
  return buffers;
}

std::vector<Buffer> LayerShape::inputs(std::int64_t width, std::int64_t height) const {
  const int from = level + (before == "expand" ? 1 : 0);
  std::vector<Buffer> buffers = {
      {name + ".input", Role::input, DType::f16, {height >> from, width >> from, input_channels}}};
  if (!skip.empty())
    buffers.push_back(
        {name + ".skip", Role::input, DType::f16, {height >> level, width >> level, channels}});
  return buffers;
}

std::vector<Buffer> LayerShape::outputs(std::int64_t width, std::int64_t height) const {
  const auto output = [&](const char* part, int at, std::int64_t depth) {
    return Buffer{name + "." + part, Role::output, DType::f16, {height >> at, width >> at, depth}};
  };
  if (after == "head") return {output("head", level, after_channels)};
  if (after.empty()) return {output("full", level, channels)};
  return {output("full", level, channels), output("merged", level + 1, after_channels)};
}

Tensors seeded_weights(std::uint64_t seed) {
  Tensors weights;
  for (const LayerShape& layer : layers()) {
    for (const Buffer& buffer : layer.constants())
      weights[buffer.name] = seeded_constant(layer, buffer, seed);
  }
  return weights;
}

void check_shifts(const LayerShape& layer, const Tensors& weights) {
  for (const std::int32_t shift : weights.at(layer.name + ".shift").values<std::int32_t>()) {
    if (shift < 0 || shift >= window_side)
      throw InputError(
          fmt::format("{}.shift holds {}, but shifts are from 0 to 7", layer.name, shift));
  }
}

Criterion layer_criterion(bool chained) {
  return {.min_psnr_db = chained ? 50 : 60, .max_error_share = 0.01};
}

}  // namespace kernelproof::window
