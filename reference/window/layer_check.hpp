// What `gate layers` runs and expects, from seeds or from a user's model and capture.
#pragma once

#include <string>
#include <vector>

#include "reference/window/network.hpp"

namespace kernelproof::window {

struct LayerRequest {
  std::string case_name;            ///< If empty, the capture's grid, or else 64x64.
  std::vector<std::string> layers;  ///< Empty for all.
  bool chain = false;
  std::string model;
  std::string capture;
};

struct LayerCheck {
  Case spec;
  Tensors inputs;
  Tensors expected;  ///< A capture may lack some.
  Criterion criterion;
};

/// Throws InputError, naming the file and the tensor.
LayerCheck plan_layer_check(const LayerRequest& request);
/// A line for each output, in the network's order.
std::vector<TensorFigures> judge_layers(const LayerCheck& check, const Tensors& outputs);

}  // namespace kernelproof::window
