#include <algorithm>
#include <cmath>

#include "core/text/text.hpp"
#include "reference/softmax/rows.hpp"

namespace kernelproof::softmax {
namespace {

Finding check_reference(const Evidence& evidence, const TwinOutputs& twin, Tolerance allowed) {
  const auto offsets = row_offsets(evidence);
  const auto input = evidence.inputs.at("input").values<float>();
  const Tensor& output = twin.tensors.at("output");
  const auto values = output.values<float>();
  ErrorTally tally("output", output.shape(), allowed);
  std::vector<double> terms;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    const std::int64_t first = offsets[row];
    const double sum = moments(input.subspan(first, offsets[row + 1] - first), &terms).sum;
    for (std::int64_t i = 0; i < std::ssize(terms); ++i) {
      tally.add(first + i, values[first + i], terms[i] / sum);
    }
  }
  return tally.finding();
}

Finding check_range(const Evidence& evidence, const TwinOutputs& twin) {
  const auto input = evidence.inputs.at("input").values<float>();
  const auto output = twin.tensors.at("output").values<float>();
  for (std::size_t i = 0; i < output.size(); ++i) {
    if (!std::isfinite(output[i]) || output[i] < 0) {
      return {false,
              fmt::format("element {} of output is {}, which is no probability", i, output[i])};
    }
    if (std::isinf(input[i]) && output[i] != 0) {
      return {false,
              fmt::format("element {} is masked, but its output is {}, not 0", i, output[i])};
    }
  }
  return {true, ""};
}

Finding check_row_sums(const Evidence& evidence, const TwinOutputs& twin) {
  const auto offsets = row_offsets(evidence);
  const auto output = twin.tensors.at("output").values<float>();
  const std::int64_t rows = std::ssize(offsets) - 1;
  ErrorTally tally("the sum of row", {rows}, {row_sum_tolerance, 0});
  for (std::int64_t row = 0; row < rows; ++row) {
    double sum = 0;
    for (std::int64_t i = offsets[row]; i < offsets[row + 1]; ++i) sum += output[i];
    tally.add(row, sum, 1);
  }
  return tally.finding();
}

}  // namespace

Moments moments(std::span<const float> values, std::vector<double>* terms) {
  Moments result{std::ranges::max(values), 0};
  if (terms != nullptr) terms->clear();
  for (const float x : values) {
    const double term = std::isinf(x) ? 0 : std::exp(x - result.max);
    result.sum += term;
    if (terms != nullptr) terms->push_back(term);
  }
  return result;
}

std::vector<Gate> output_gates(Tolerance allowed) {
  return {gate_each_twin("reference",
                         [allowed](const Evidence& evidence, const TwinOutputs& twin) {
                           return check_reference(evidence, twin, allowed);
                         }),
          gate_each_twin("range", check_range), gate_each_twin("row_sums", check_row_sums)};
}

}  // namespace kernelproof::softmax
