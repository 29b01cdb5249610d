// The split-precision network on the CPU.
#pragma once

#include <array>
#include <string>
#include <vector>

#include <kernelproof/cpu.hpp>

namespace kernelproof::terms {

enum class Form { separate, stacked };

/// bf16 values, widened to float32: [tap][input][output], with the outputs padded.
struct Weights {
  std::vector<float> values;
  std::int64_t columns = 0;
};

struct Layer {
  std::string name;
  std::int64_t size, stride, inputs, outputs, activation_terms;
  bool transposed;
  std::int64_t width, height;       ///< Of its input.
  std::array<Weights, 2> separate;  ///< hi and lo.
  Weights stacked;                  ///< The outputs [hi | lo].
};

std::vector<Layer> bind_layers(const Setup& setup);
/// The timed pass in one form, and the probe of both.
CpuLaunch prepare_network(Setup& setup, const std::vector<Layer>& layers, Form form);

}  // namespace kernelproof::terms
