#include <algorithm>

#include "core/text/text.hpp"
#include "reference/dense/dense.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/window/network.hpp"

namespace kernelproof::window {
namespace {

constexpr const char* probe_suffix = ".isolated";

// Bytes and multiply-adds of one ideal call.
void add_work(Case& spec, const LayerShape& layer, std::int64_t width, std::int64_t height) {
  const std::int64_t tokens = (width >> layer.level) * (height >> layer.level);
  for (const auto& buffers :
       {layer.constants(), layer.inputs(width, height), layer.outputs(width, height)}) {
    for (const Buffer& buffer : buffers) {
      spec.bytes += buffer_bytes(buffer);
      const bool on_coarse =
          buffer.name.ends_with("merge.weight") || buffer.name.ends_with("expand.weight");
      if (buffer.name.ends_with(".weight"))
        spec.flops += 2 * tokens * element_count(buffer.shape) / (on_coarse ? 4 : 1);
    }
  }
  spec.flops += (layer.position_only() ? 2 : 4) * tokens * layer.heads * head_width * window_side *
                window_side;
}

Case parse(const std::string& size) {
  const auto [width, height] = parse_grid(size, grid_multiple);
  return make_case(width, height, layer_names(), true, true);
}

// The weights, and the network's own input.
Tensors arguments_of(Tensors inputs) {
  std::erase_if(inputs, [](const auto& entry) {
    return entry.first != "enc0.input" &&
           (entry.first.ends_with(".input") || entry.first.ends_with(".skip"));
  });
  return inputs;
}

Gate layer_gate(bool chained, const std::shared_ptr<dense::Remembered>& reference) {
  return gate_each_twin(
      chained ? "chained" : "isolated", [=](const Evidence& evidence, const TwinOutputs& twin) {
        const Tensors& expected = (*reference)(arguments_of(evidence.inputs));
        std::vector<Finding> findings;
        for (const LayerShape& layer : layers()) {
          for (const Buffer& output : layer.outputs(0, 0)) {
            findings.push_back(
                compare_tensors(output.name, expected.at(output.name),
                                twin.tensors.at(output.name + (chained ? "" : probe_suffix)),
                                layer_criterion(chained))
                    .finding());
          }
        }
        return combine(findings);
      });
}

}  // namespace

// Kernels learn the wiring from the parameters: `<layer>.input` and `<layer>.skip` name the buffers
// that the timed call reads.
Case make_case(std::int64_t width, std::int64_t height, const std::vector<std::string>& names,
               bool chained, bool probes) {
  Case spec{.name = fmt::format("window-{}x{}", width, height),
            .parameters = {{"width", width},
                           {"height", height},
                           {"layers", fmt::format("{}", fmt::join(names, ","))},
                           {"probes", probes ? 1 : 0}}};
  for (const LayerShape& layer : layers()) {
    if (std::ranges::count(names, layer.name) == 0) continue;
    add_work(spec, layer, width, height);
    for (const Buffer& constant : layer.constants()) spec.buffers.push_back(constant);
    for (const Buffer& input : layer.inputs(width, height)) {
      const bool is_own =
          chained && std::ranges::count(spec.buffers, layer.source_of(input), &Buffer::name) > 0;
      spec.parameters[input.name] = is_own ? layer.source_of(input) : input.name;
      if (!is_own || probes) spec.buffers.push_back(input);
    }
    for (Buffer output : layer.outputs(width, height)) {
      spec.buffers.push_back(output);
      output.name += probe_suffix;
      if (probes) spec.buffers.push_back(output);
    }
  }
  return spec;
}

Problem window_problem() {
  const auto reference = std::make_shared<dense::Remembered>(run_reference);
  Problem problem;
  problem.name = "window";
  problem.summary = "eleven fp16 window-attention layers, each gated and timed";
  problem.size_pattern = "<width>x<height>";
  problem.other_suites["layers"] = {"256x256"};
  problem.parse = parse;
  problem.make_constants = [](const Case& /*spec*/, std::uint64_t seed) {
    return seeded_weights(seed);
  };
  problem.make_fixture = [=](const Case& spec, Tensors arguments, std::uint64_t seed, int fixture) {
    arguments["enc0.input"] = dense::uniform(spec.buffer("enc0.input"), -1, 1, seed, fixture);
    return (*reference)(arguments);
  };
  problem.gates = {layer_gate(false, reference), layer_gate(true, reference)};
  problem.has_probes = true;
  return problem;
}

}  // namespace kernelproof::window
