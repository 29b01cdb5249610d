// What the backends of the split-precision network share: its layers, and the passes through them.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

namespace kernelproof::terms {

enum class Form { separate, stacked };

inline float to_bf16(float value) { return static_cast<float>(BFloat16(value)); }

/// bf16 values, widened to float32: [tap][input][output], with the outputs padded to 16.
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

/// Gives the timed pass in one form up to the logits, and adds the probe of both forms. A Plan is a
/// layer with a backend's buffers, which can enqueue the split of its input and the rest.
template <class BackendStream, class Plan>
std::function<void(BackendStream&)> launch_passes(Setup& setup, std::vector<Plan> layers,
                                                  Form form) {
  const auto plans = std::make_shared<const std::vector<Plan>>(std::move(layers));
  const float* image = setup.data<float>("image");
  setup.probe<BackendStream>([=, &setup](BackendStream& stream) {
    const float* input = image;
    for (const Plan& plan : *plans) {
      plan.enqueue_split(stream, input, input != image);
      for (const Form each : {Form::separate, Form::stacked}) {
        const std::string name = plan.name + (each == Form::stacked ? ".stacked" : ".separate");
        plan.enqueue(stream, each, setup.data<float>(name),
                     plan.transposed ? setup.data<float>(name + ".terms") : nullptr);
        input = setup.data<float>(name);
      }
    }
  });
  std::int64_t most = 0;
  for (const Plan& plan : *plans) most = std::max(most, setup.size(plan.name + ".stacked"));
  return [=, between = setup.allocate<float>("between", Role::scratch, {most}),
          logits = setup.data<float>("logits")](BackendStream& stream) {
    for (const Plan& plan : *plans) {
      const bool is_first = &plan == plans->data();
      plan.enqueue_split(stream, is_first ? image : between, !is_first);
      plan.enqueue(stream, form, &plan == &plans->back() ? logits : between, nullptr);
    }
  };
}

}  // namespace kernelproof::terms
