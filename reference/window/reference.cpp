#include <algorithm>

#include "reference/dense/dense.hpp"
#include "reference/window/network.hpp"

namespace kernelproof::window {
namespace {

using dense::Matrix;

constexpr int tokens = window_side * window_side;

std::int64_t reflect(std::int64_t index, std::int64_t size) {
  if (size == 1) return 0;
  const std::int64_t period = 2 * size - 2;
  index = (index % period + period) % period;
  return index < size ? index : period - index;
}

// One layer on one grid. A matrix has a row for each token.
struct LayerRun {
  Matrix linear(const Matrix& x, const std::string& part) const {
    return dense::linear(x, weights, layer.name + "." + part);
  }
  const Tensor& weight(const char* part) const { return weights.at(layer.name + "." + part); }

  // Moves between a fine grid, and a coarse one that has each 2x2 group in one row.
  Matrix regroup(const Matrix& from, bool to_coarse) const {
    Matrix to =
        to_coarse ? Matrix(from.rows / 4, from.cols * 4) : Matrix(from.rows * 4, from.cols / 4);
    for (std::int64_t y = 0; y < height; ++y) {
      for (std::int64_t x = 0; x < width; ++x) {
        const std::int64_t fine = (y * width + x) * layer.channels;
        const std::int64_t coarse =
            ((y / 2 * (width / 2) + x / 2) * 4 + y % 2 * 2 + x % 2) * layer.channels;
        std::copy_n(&from.values[to_coarse ? fine : coarse], layer.channels,
                    &to.values[to_coarse ? coarse : fine]);
      }
    }
    return to;
  }

  Matrix attend(const Matrix& h) const {
    const Matrix q = layer.position_only() ? Matrix() : linear(h, "q");
    const Matrix k = layer.position_only() ? Matrix() : linear(h, "k");
    const Matrix v = linear(h, "v");
    const Matrix table(weight("table"));
    const auto shift = weight("shift").values<std::int32_t>();
    Matrix mixed(v.rows, v.cols);
    dense::for_each_row(height, width * tokens * v.cols, [&](std::int64_t y) {
      for (std::int64_t x = 0; x < width; ++x) {
        const std::int64_t wx = (x + shift[0]) % window_side;
        const std::int64_t wy = (y + shift[1]) % window_side;
        std::array<std::int64_t, tokens> keys{};
        for (int j = 0; j < tokens; ++j) {
          keys[j] = reflect(y - wy + j / window_side, height) * width +
                    reflect(x - wx + j % window_side, width);
        }
        const std::int64_t query = y * width + x;
        for (std::int64_t head = 0; head < layer.heads; ++head) {
          const std::int64_t first = head * head_width;
          std::array<double, tokens> p{};
          std::copy_n(table[head * tokens + wy * window_side + wx], tokens, p.begin());
          for (int j = 0; j < tokens && !layer.position_only(); ++j) {
            double dot = 0;
            for (std::int64_t c = first; c < first + head_width; ++c)
              dot += q[query][c] * k[keys[j]][c];
            p[j] += dot / std::sqrt(double{head_width});
          }
          if (!layer.position_only()) dense::softmax_in_place(p);
          for (int j = 0; j < tokens; ++j) {
            for (std::int64_t c = first; c < first + head_width; ++c)
              mixed[query][c] += p[j] * v[keys[j]][c];
          }
        }
      }
    });
    return mixed;
  }

  // In the order of LayerShape::outputs.
  std::vector<Matrix> run(const Tensors& inputs) const {
    Matrix x(inputs.at(layer.name + ".input"));
    if (layer.before == "embed") x = dense::relu(linear(x, "embed"));
    if (layer.before == "expand") {
      x = regroup(linear(x, "expand"), false);
      x += Matrix(inputs.at(layer.name + ".skip"));
    }
    x += linear(attend(dense::scaled(dense::normalized(x), weight("gain1"))), "out");
    x += linear(dense::gelu(linear(dense::scaled(x, weight("gain2")), "mlp1")), "mlp2");
    if (layer.after == "head") return {linear(x, "head")};
    if (layer.after == "merge") return {x, linear(regroup(x, true), "merge")};
    return {x};
  }

  const LayerShape& layer;
  const Tensors& weights;
  std::int64_t width;
  std::int64_t height;
};

}  // namespace

Tensors run_reference(const Tensors& tensors) {
  Tensors results = {{"enc0.input", tensors.at("enc0.input")}};
  const std::int64_t height = results.at("enc0.input").shape().at(0);
  const std::int64_t width = results.at("enc0.input").shape().at(1);
  for (const LayerShape& layer : layers()) {
    for (const Buffer& buffer : layer.constants()) {
      if (tensors.at(buffer.name).shape() != buffer.shape)
        throw InputError(buffer.name + " has the wrong shape");
    }
    check_shifts(layer, tensors);
    for (const Buffer& input : layer.inputs(width, height)) {
      if (!layer.source_of(input).empty())
        results[input.name] = results.at(layer.source_of(input)).converted(DType::f16);
    }
    const std::vector<Matrix> values =
        LayerRun{layer, tensors, width >> layer.level, height >> layer.level}.run(results);
    for (std::size_t i = 0; const Buffer& output : layer.outputs(width, height))
      results[output.name] = values[i++].tensor(output.shape);
  }
  return results;
}

}  // namespace kernelproof::window
