#include "reference/terms/problem.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "core/text/text.hpp"
#include "reference/dense/dense.hpp"
#include "reference/gates/compare.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof::terms {
namespace {

using dense::Matrix;

constexpr std::int64_t grid_multiple = 8;
constexpr double least_psnr_db = 100;

// A transposed convolution is 2x2 with stride 2; the others are padded with zeros.
struct Convolution {
  std::string name;
  std::int64_t size, stride;
  bool transposed;
  std::int64_t inputs, outputs, activation_terms;

  std::int64_t scaled(std::int64_t extent) const {
    return transposed ? extent * stride : extent / stride;
  }
};

const std::vector<Convolution> layers = {
    {"conv1", 3, 1, false, 3, 16, 2},    {"conv2", 3, 2, false, 16, 32, 2},
    {"conv3", 3, 1, false, 32, 32, 1},   {"conv4", 3, 2, false, 32, 64, 2},
    {"conv5", 1, 1, false, 64, 64, 1},   {"conv6", 3, 2, false, 64, 128, 2},
    {"conv7", 3, 1, false, 128, 128, 1}, {"conv8", 1, 1, false, 128, 64, 2},
    {"up9", 2, 2, true, 64, 32, 2},      {"up10", 2, 2, true, 32, 32, 1},
    {"up11", 2, 2, true, 32, 16, 2},     {"conv12", 1, 1, false, 16, 3, 2}};

Case parse(const std::string& size) {
  auto [width, height] = parse_grid(size, grid_multiple);
  Case spec{.parameters = {{"width", width}, {"height", height}},
            .buffers = {{"image", Role::input, DType::f32, {height, width, 3}},
                        {"logits", Role::output, DType::f32, {height, width, 3}},
                        {"classes", Role::output, DType::u8, {height, width}}},
            .bytes = 25 * width * height};
  std::vector<std::string> names;
  for (const Convolution& layer : layers) {
    const auto add = [&](const std::string& part, Role role, Shape shape) {
      spec.buffers.push_back({layer.name + "." + part, role, DType::f32, std::move(shape)});
    };
    width = layer.scaled(width);
    height = layer.scaled(height);
    add("weight", Role::constant, {layer.outputs, layer.size, layer.size, layer.inputs});
    const std::int64_t weights = element_count(spec.buffers.back().shape);
    spec.bytes += 4 * weights;
    spec.flops +=
        4 * layer.activation_terms * width * height * weights / (layer.transposed ? 4 : 1);
    add("bias", Role::constant, {layer.outputs});
    for (const std::string form : {"separate", "stacked"}) {
      add(form, Role::output, {height, width, layer.outputs});
      if (layer.transposed)
        add(form + ".terms", Role::output,
            {layer.activation_terms, 2, height, width, layer.outputs});
    }
    spec.parameters[layer.name + ".stride"] = layer.stride;
    spec.parameters[layer.name + ".activation_terms"] = layer.activation_terms;
    names.push_back(layer.name);
  }
  spec.parameters["layers"] = fmt::format("{}", fmt::join(names, ","));
  return spec;
}

Tensors seeded_weights(const Case& spec, std::uint64_t seed) {
  Tensors weights;
  for (const Convolution& layer : layers) {
    const std::int64_t fan_in = layer.inputs * (layer.transposed ? 1 : layer.size * layer.size);
    weights[layer.name + ".weight"] = dense::uniform_weights(spec.buffer(layer.name + ".weight"),
                                                             std::numbers::sqrt2, fan_in, seed);
    weights[layer.name + ".bias"] =
        dense::uniform(spec.buffer(layer.name + ".bias"), -0.1, 0.1, seed);
  }
  return weights;
}

// The sum of each value's first bf16 terms.
Matrix summed_terms(Matrix x, std::int64_t terms) {
  for (double& value : x.values) {
    const double high = static_cast<float>(BFloat16(value));
    value = high + (terms == 2 ? static_cast<float>(BFloat16(value - high)) : 0);
  }
  return x;
}

Tensor convolve(const Convolution& layer, const Tensor& before, bool is_first,
                const Tensors& weights) {
  const std::int64_t height = before.shape().at(0);
  const std::int64_t width = before.shape().at(1);
  const Shape shape = {layer.scaled(height), layer.scaled(width), layer.outputs};
  const Matrix x =
      summed_terms(is_first ? Matrix(before) : dense::relu(Matrix(before)), layer.activation_terms);
  if (x.cols != layer.inputs) throw InputError(layer.name + " has an input of the wrong shape");
  // A row for each output pixel, with its input under each tap.
  Matrix patches(shape[0] * shape[1], layer.size * layer.size * layer.inputs);
  for (std::int64_t pixel = 0; pixel < patches.rows; ++pixel) {
    for (std::int64_t tap = 0; tap < layer.size * layer.size; ++tap) {
      const auto source = [&](std::int64_t at, std::int64_t offset) {
        if (!layer.transposed) return at * layer.stride + offset - layer.size / 2;
        return at % layer.stride == offset ? at / layer.stride : -1;
      };
      const std::int64_t row = source(pixel / shape[1], tap / layer.size);
      const std::int64_t column = source(pixel % shape[1], tap % layer.size);
      if (row >= 0 && row < height && column >= 0 && column < width)
        std::copy_n(x[row * width + column], x.cols, patches[pixel] + tap * x.cols);
    }
  }
  const Tensor& weight = weights.at(layer.name + ".weight");
  const Tensors parts = {{"c.weight", summed_terms(Matrix(weight), 2).tensor(weight.shape())},
                         {"c.bias", weights.at(layer.name + ".bias")}};
  return dense::linear(patches, parts, "c").tensor(shape);
}

std::string histogram(const Tensor& classes) {
  std::array<std::int64_t, 3> counts{};
  for (const std::uint8_t label : classes.values<std::uint8_t>()) {
    if (label < counts.size()) ++counts.at(label);
  }
  return fmt::format("pixels by class: {}", fmt::join(counts, ", "));
}

Finding check_forms(const Evidence& /*evidence*/, const TwinOutputs& twin) {
  std::vector<Finding> findings;
  constexpr std::string_view line = "{:<7}{:<32}{:<12}{:<18}{:<11}{}\n";
  std::string report =
      fmt::format(line, "layer", "shape", "channels", "activation terms", "differing", "max error");
  int differing_layers = 0;
  for (const Convolution& layer : layers) {
    const auto compare = [&](const std::string& part) {
      const TensorFigures figures =
          compare_tensors(layer.name + part + ", stacked against separate",
                          twin.tensors.at(layer.name + ".separate" + part),
                          twin.tensors.at(layer.name + ".stacked" + part), {.exact = true});
      findings.push_back(figures.finding());
      return figures;
    };
    const TensorFigures whole = compare("");
    const bool terms_agree = !layer.transposed || compare(".terms").passed;
    differing_layers += whole.passed && terms_agree ? 0 : 1;
    const Shape& shape = twin.tensors.at(layer.name + ".stacked").shape();
    report +=
        fmt::format(line, layer.name,
                    fmt::format("{0}x{0}/{1}{2} to {3}x{4}", layer.size, layer.stride,
                                layer.transposed ? " transposed" : "", shape.at(1), shape.at(0)),
                    fmt::format("{} to {}", layer.inputs, layer.outputs), layer.activation_terms,
                    whole.differing, fmt::format("{:.3g}", whole.max_abs));
  }
  Finding finding = combine(findings);
  finding.report =
      report + fmt::format("{}\nlayers whose two forms differ: {} of {}",
                           histogram(twin.tensors.at("classes")), differing_layers, layers.size());
  return finding;
}

Finding check_reference(const Evidence& evidence, const TwinOutputs& twin) {
  std::vector<Finding> findings;
  Tensor before = evidence.inputs.at("image");
  for (const Convolution& layer : layers) {
    const Tensor expected = convolve(layer, before, findings.empty(), evidence.inputs);
    before = twin.tensors.at(layer.name + ".stacked");
    findings.push_back(
        compare_tensors(layer.name, expected, before, {.min_psnr_db = least_psnr_db}).finding());
  }
  return combine(findings);
}

// The timed pass keeps no layer's output, so it is held to the probed one at its end.
Finding check_timed_pass(const Evidence& /*evidence*/, const TwinOutputs& twin) {
  const Tensor& logits = twin.tensors.at("logits");
  const Matrix rows(logits);
  Tensor classes(DType::u8, {logits.shape().at(0), logits.shape().at(1)});
  for (std::int64_t pixel = 0; pixel < classes.size(); ++pixel) {
    classes.set(pixel, static_cast<double>(std::max_element(rows[pixel], rows[pixel] + rows.cols) -
                                           rows[pixel]));
  }
  return combine({compare_tensors("logits", twin.tensors.at(layers.back().name + ".stacked"),
                                  logits, {.exact = true})
                      .finding(),
                  compare_tensors("classes", classes, twin.tensors.at("classes"), {}).finding()});
}

}  // namespace

Problem terms_problem() {
  Problem problem;
  problem.name = "terms";
  problem.summary = "split-precision convolutions: does stacking the terms change a bit?";
  problem.size_pattern = "<width>x<height>";
  problem.other_suites["layers"] = {"128x128"};
  problem.parse = parse;
  problem.make_constants = seeded_weights;
  problem.make_fixture = [](const Case& spec, const Tensors& /*constants*/, std::uint64_t seed,
                            int fixture) -> Tensors {
    return {{"image", dense::uniform(spec.buffer("image"), -1, 1, seed, fixture)}};
  };
  problem.gates = {gate_each_twin("forms_agree", check_forms),
                   gate_each_twin("reference", check_reference),
                   gate_each_twin("timed_pass", check_timed_pass)};
  problem.variants_agree = true;
  problem.has_probes = true;
  return problem;
}

}  // namespace kernelproof::terms
