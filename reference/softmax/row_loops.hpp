// The float64 reference's loops over a row. Its exponential is Highway's, which no kernel uses.
#pragma once

#include <span>

namespace kernelproof::softmax {

/// The maximum of some values and the sum of exp(x - maximum). All masked: -inf and 0.
struct ExactMoments {
  double max;
  double sum;
};
/// Replaces each value by its exp(x - maximum).
ExactMoments exponentiate(std::span<double> values);

/// Whether each output is finite and not negative, and is zero where its input is masked.
bool are_probabilities(std::span<const double> inputs, std::span<const double> outputs);

double sum_of(std::span<const double> values);

}  // namespace kernelproof::softmax
