#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text/text.hpp"
#include "reference/softmax/rows.hpp"

namespace kernelproof::softmax {
namespace {

// One unit in the last place.
std::optional<Tolerance> narrow_tolerance(DType dtype) {
  if (dtype == DType::f16) return Tolerance{6e-8, 9.8e-4};
  if (dtype == DType::bf16) return Tolerance{1e-37, 7.9e-3};
  return std::nullopt;
}

// Gives a tensor's rows in float32, each of which is valid until the next.
class RowReader {
 public:
  RowReader(const Tensor& tensor, std::span<const std::int64_t> offsets)
      : tensor_(tensor), offsets_(offsets) {}

  std::span<const float> operator[](std::size_t row) {
    const auto own = [&]<class T>(T /*zero*/) {
      return tensor_.values<T>().subspan(offsets_[row], offsets_[row + 1] - offsets_[row]);
    };
    if (tensor_.dtype() == DType::f16) return widen(own(Float16()));
    return tensor_.dtype() == DType::bf16 ? widen(own(BFloat16())) : own(0.0F);
  }

 private:
  template <class T>
  std::span<const float> widen(std::span<const T> values) {
    widened_.resize(values.size());
    std::ranges::transform(values, widened_.begin(), [](T x) { return static_cast<float>(x); });
    return widened_;
  }

  const Tensor& tensor_;
  std::span<const std::int64_t> offsets_;
  std::vector<float> widened_;
};

Finding check_reference(const Evidence& evidence, const TwinOutputs& twin, Tolerance allowed) {
  const auto offsets = row_offsets(evidence);
  const Tensor& output = twin.tensors.at("output");
  RowReader inputs(evidence.inputs.at("input"), offsets);
  RowReader outputs(output, offsets);
  ErrorTally tally({"output", Role::output, output.dtype(), output.shape()},
                   narrow_tolerance(output.dtype()).value_or(allowed));
  std::vector<double> terms;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    const double sum = moments(inputs[row], &terms).sum;
    const auto values = outputs[row];
    for (std::int64_t i = 0; i < std::ssize(terms); ++i)
      tally.add(offsets[row] + i, values[i], terms[i] / sum);
  }
  return tally.finding();
}

Finding check_range(const Evidence& evidence, const TwinOutputs& twin) {
  const auto offsets = row_offsets(evidence);
  RowReader inputs(evidence.inputs.at("input"), offsets);
  RowReader outputs(twin.tensors.at("output"), offsets);
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    const auto input = inputs[row];
    const auto output = outputs[row];
    for (std::int64_t i = 0; i < std::ssize(output); ++i) {
      if (!std::isfinite(output[i]) || output[i] < 0) {
        return {false, fmt::format("element {} of output is {}, which is no probability",
                                   offsets[row] + i, output[i])};
      }
      if (std::isinf(input[i]) && output[i] != 0) {
        return {false, fmt::format("element {} is masked, but its output is {}, not 0",
                                   offsets[row] + i, output[i])};
      }
    }
  }
  return {true, ""};
}

// In 16 bits, a sum may be off by the sum of its terms' tolerances.
Finding check_row_sums(const Evidence& evidence, const TwinOutputs& twin) {
  const auto offsets = row_offsets(evidence);
  const Tensor& output = twin.tensors.at("output");
  const std::optional<Tolerance> each = narrow_tolerance(output.dtype());
  RowReader outputs(output, offsets);
  const std::int64_t rows = std::ssize(offsets) - 1;
  std::map<double, ErrorTally> by_tolerance;
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto values = outputs[row];
    const double allowed =
        each ? each->relative + each->absolute * static_cast<double>(values.size())
             : row_sum_tolerance;
    by_tolerance.try_emplace(allowed, "the sum of row", Shape{rows}, Tolerance{allowed, 0})
        .first->second.add(row, std::accumulate(values.begin(), values.end(), 0.0), 1);
  }
  std::vector<Finding> findings;
  findings.reserve(by_tolerance.size());
  for (const auto& [allowed, tally] : by_tolerance) findings.push_back(tally.finding());
  return combine(findings);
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
