#include "reference/encoder/problem.hpp"

#include <algorithm>
#include <numbers>

#include <kernelproof/random.hpp>

#include "core/text/text.hpp"
#include "reference/dense/dense.hpp"
#include "reference/gates/compare.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof::encoder {
namespace {

using dense::Matrix;

constexpr std::int64_t features = 80;
constexpr std::int64_t width = 256;
constexpr std::int64_t head_width = 64;
constexpr std::int64_t taps = 3;
constexpr int convolutions = 3;
constexpr int blocks = 2;
constexpr std::int64_t max_frames = 1 << 20;
constexpr double least_psnr_db = 90;

// The timed call's padding holds noise, and the probes' these.
const std::vector<std::pair<std::string, double>> other_paddings = {{".zeros", 0}, {".nan", NAN}};

Case parse(const std::string& size) {
  const auto parts = split(size, 'x');
  if (parts.size() != 2)
    throw InputError("it needs a batch and a number of frames, with an x between them");
  const std::int64_t batch = parse_extent(parts[0], "the batch");
  const std::int64_t frames = parse_extent(parts[1], "the number of frames");
  if (std::max(batch, frames) > max_frames)
    throw InputError(fmt::format("the batch and the frames may be up to {}", max_frames));
  const std::int64_t steps = (frames + 7) / 8;
  Case spec{.parameters = {{"batch", batch}, {"frames", frames}, {"blocks", blocks}},
            .buffers = {{"lengths", Role::input, DType::i32, {batch}}},
            .bytes = 4 * batch * (frames * features + steps * width)};
  for (const std::string kind : {"", ".zeros", ".nan", ".alone"}) {
    if (kind != ".alone")
      spec.buffers.push_back(
          {"features" + kind, Role::input, DType::f32, {batch, frames, features}});
    spec.buffers.push_back({"encoded" + kind, Role::output, DType::f32, {batch, steps, width}});
    spec.buffers.push_back({"encoded_lengths" + kind, Role::output, DType::i32, {batch}});
  }
  const auto add = [&](const std::string& name, Shape shape) {
    spec.buffers.push_back({name, Role::constant, DType::f32, std::move(shape)});
    spec.bytes += buffer_bytes(spec.buffers.back());
  };
  const auto add_linear = [&](const std::string& name, std::int64_t outputs, std::int64_t inputs) {
    add(name + ".weight", {outputs, inputs});
    add(name + ".bias", {outputs});
  };
  for (int i = 0; i < convolutions; ++i)
    add_linear(fmt::format("conv{}", i), width, taps * (i == 0 ? features : width));
  for (int i = 0; i < blocks; ++i) {
    const std::string block = fmt::format("block{}.", i);
    for (const char* gain : {"gain1", "gain2"}) add(block + gain, {width});
    add_linear(block + "qkv", 3 * width, width);
    add_linear(block + "out", width, width);
    add_linear(block + "up", 4 * width, width);
    add_linear(block + "down", width, 4 * width);
  }
  return spec;
}

Tensors seeded_weights(const Case& spec, std::uint64_t seed) {
  Tensors weights;
  for (const Buffer& buffer : spec.buffers) {
    if (buffer.role != Role::constant) continue;
    const std::string& name = buffer.name;
    weights[name] =
        name.ends_with(".weight")
            ? dense::uniform_weights(buffer, name.starts_with("conv") ? std::numbers::sqrt2 : 1,
                                     buffer.shape[1], seed)
        : name.ends_with(".bias") ? dense::uniform(buffer, -0.1, 0.1, seed)
                                  : dense::uniform(buffer, 0.5, 1.5, seed);
  }
  return weights;
}

// Fixture 0 has utterances of varied length, the first of them whole. Fixture 1 repeats one.
Tensors seeded_utterances(const Case& spec, const Tensors& /*constants*/, std::uint64_t seed,
                          int fixture) {
  const std::int64_t batch = spec.integer("batch");
  const std::int64_t frames = spec.integer("frames");
  Tensor noisy = dense::uniform(spec.buffer("features"), -1, 1, seed, fixture);
  float* values = noisy.values<float>().data();
  std::vector<std::int32_t> lengths(batch, static_cast<std::int32_t>(frames));
  Random random(seed, "lengths", 0);
  for (std::int64_t i = 1; i < batch; ++i) {
    if (fixture == 1) std::copy_n(values, frames * features, values + i * frames * features);
    // Every remainder of 8 in turn, since subsampling goes wrong at some and not at others.
    const std::int64_t length =
        8 * static_cast<std::int64_t>(random.below(std::max<std::int64_t>(frames / 8 - 1, 1))) +
        (i - 1) * 7 % 8 + 1;
    if (fixture == 0) lengths[i] = static_cast<std::int32_t>(std::min(length, frames));
  }
  Tensors inputs = {{"features", noisy}, {"lengths", Tensor::of(lengths)}};
  for (const auto& [kind, filling] : other_paddings) {
    const auto padded =
        (inputs["features" + kind] = Tensor(DType::f32, noisy.shape())).values<float>();
    for (std::int64_t i = 0; i < std::ssize(padded); ++i) {
      padded[i] = i / features % frames < lengths[i / features / frames]
                      ? values[i]
                      : static_cast<float>(filling);
    }
  }
  return inputs;
}

// Output t sees the inputs 2t - 2 to 2t.
Matrix causal_patches(const Matrix& x) {
  Matrix patches((x.rows + 1) / 2, taps * x.cols);
  for (std::int64_t t = 0; t < patches.rows; ++t) {
    for (std::int64_t tap = t == 0 ? taps - 1 : 0; tap < taps; ++tap)
      std::copy_n(x[2 * t - 2 + tap], x.cols, patches[t] + tap * x.cols);
  }
  return patches;
}

Matrix attend(const Matrix& qkv) {
  if (qkv.cols != 3 * width) throw InputError("a qkv weight has the wrong shape");
  Matrix mixed(qkv.rows, width);
  dense::for_each_row(qkv.rows, qkv.rows * width, [&](std::int64_t query) {
    std::vector<double> shares(qkv.rows);
    for (std::int64_t first = 0; first < width; first += head_width) {
      for (std::int64_t key = 0; key < qkv.rows; ++key) {
        shares[key] = 0;
        for (std::int64_t c = first; c < first + head_width; ++c)
          shares[key] += qkv[query][c] * qkv[key][width + c] / std::sqrt(double{head_width});
      }
      dense::softmax_in_place(shares);
      for (std::int64_t key = 0; key < qkv.rows; ++key) {
        for (std::int64_t c = first; c < first + head_width; ++c)
          mixed[query][c] += shares[key] * qkv[key][2 * width + c];
      }
    }
  });
  return mixed;
}

// The first rows of one utterance of a batch.
Tensor slice(const Tensor& batch, std::int64_t index, std::int64_t rows) {
  const Shape& shape = batch.shape();
  if (index >= shape.at(0) || rows < 1 || rows > shape.at(1))
    throw InputError(fmt::format("utterance {} cannot have {} rows", index, rows));
  Tensor part(DType::f32, {rows, shape.at(2)});
  std::copy_n(&batch.values<float>()[index * shape[1] * shape[2]], part.size(),
              part.values<float>().data());
  return part;
}

// Each utterance alone, by its index.
Tensors run_reference(const Tensors& inputs) {
  Tensors results;
  for (std::int64_t index = 0;
       const std::int32_t length : inputs.at("lengths").values<std::int32_t>()) {
    Matrix x(slice(inputs.at("features"), index, length));
    for (int i = 0; i < convolutions; ++i)
      x = dense::relu(dense::linear(causal_patches(x), inputs, fmt::format("conv{}", i)));
    for (int i = 0; i < blocks; ++i) {
      const std::string block = fmt::format("block{}.", i);
      const auto normalized = [&](const char* gain) {
        return dense::scaled(dense::normalized(x), inputs.at(block + gain));
      };
      x += dense::linear(attend(dense::linear(normalized("gain1"), inputs, block + "qkv")), inputs,
                         block + "out");
      x += dense::linear(dense::relu(dense::linear(normalized("gain2"), inputs, block + "up")),
                         inputs, block + "down");
    }
    results[std::to_string(index++)] = x.tensor({x.rows, x.cols});
  }
  return results;
}

Finding check_lengths(const Evidence& evidence, const TwinOutputs& twin) {
  std::vector<std::int32_t> expected;
  for (const std::int64_t length : evidence.inputs.at("lengths").values<std::int32_t>())
    expected.push_back(static_cast<std::int32_t>((length + 7) / 8));
  std::vector<Finding> findings;
  for (const auto& [name, tensor] : twin.tensors) {
    if (name.starts_with("encoded_lengths"))
      findings.push_back(compare_tensors(name, Tensor::of(expected), tensor, {}).finding());
  }
  return combine(findings);
}

Finding check_invariance(const Evidence& evidence, const TwinOutputs& twin) {
  std::vector<Finding> findings;
  for (std::int64_t index = 0;
       const std::int64_t length : evidence.inputs.at("lengths").values<std::int32_t>()) {
    const auto valid = [&](const std::string& name) {
      return slice(twin.tensors.at(name), index, (length + 7) / 8);
    };
    for (const auto& [kind, filling] :
         {std::pair{"", "noise"}, std::pair{".zeros", "zeros"}, std::pair{".nan", "NaN"}}) {
      findings.push_back(
          compare_tensors(
              fmt::format("utterance {}, padded with {}, against itself alone", index, filling),
              valid("encoded.alone"), valid(std::string("encoded") + kind), {.exact = true})
              .finding());
    }
    ++index;
  }
  return combine(findings);
}

}  // namespace

Problem encoder_problem() {
  const auto check_reference = [reference = std::make_shared<dense::Remembered>(run_reference)](
                                   const Evidence& evidence, const TwinOutputs& twin) {
    const Tensors& expected = (*reference)(evidence.inputs);
    std::vector<Finding> findings;
    for (std::int64_t index = 0; index < std::ssize(expected); ++index) {
      const Tensor& own = expected.at(std::to_string(index));
      findings.push_back(compare_tensors(fmt::format("utterance {}", index), own,
                                         slice(twin.tensors.at("encoded"), index, own.shape()[0]),
                                         {.min_psnr_db = least_psnr_db})
                             .finding());
    }
    return combine(findings);
  };
  Problem problem;
  problem.name = "encoder";
  problem.summary = "a speech-style encoder: does batching change a bit?";
  problem.size_pattern = "<batch>x<frames>";
  problem.other_suites["layers"] = {"8x400"};
  problem.parse = parse;
  problem.make_constants = seeded_weights;
  problem.make_fixture = seeded_utterances;
  problem.gates = {gate_each_twin("lengths", check_lengths),
                   gate_each_twin("batch_invariance", check_invariance),
                   gate_each_twin("reference", check_reference)};
  problem.has_probes = true;
  return problem;
}

}  // namespace kernelproof::encoder
