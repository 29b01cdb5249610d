#include <algorithm>
#include <cmath>

#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "reference/gates/tally.hpp"
#include "reference/softmax/rows.hpp"

namespace kernelproof::softmax {
namespace {

// One unit in the last place.
std::optional<Tolerance> narrow_tolerance(DType dtype) {
  if (dtype == DType::f16) return Tolerance{6e-8, 9.8e-4};
  if (dtype == DType::bf16) return Tolerance{1e-37, 7.9e-3};
  return std::nullopt;
}

Finding check_reference(const Evidence& evidence, const TwinOutputs& twin, Tolerance allowed) {
  const auto offsets = row_offsets(evidence);
  const Tensor& output = twin.tensors.at("output");
  const auto add_rows = [&](ErrorTally& tally, std::int64_t row, std::int64_t end_row) {
    std::vector<double> terms;
    for (; row < end_row; ++row) {
      const std::int64_t begin = offsets[row];
      const std::int64_t end = offsets[row + 1];
      const double share = 1 / moments(evidence.inputs.at("input"), begin, end, terms).sum;
      for (Stretch at(on_host, begin, end); at.next();) {
        const std::span expected(&terms[at.first() - begin], at.size());
        for (double& term : expected) term *= share;
        tally.add(at.first(), at.read(output), expected);
      }
    }
  };
  return tally_parts({{"output", Role::output, output.dtype(), output.shape()},
                      narrow_tolerance(output.dtype()).value_or(allowed)},
                     parts_of_rows(offsets), add_rows);
}

Finding check_range(const Evidence& evidence, const TwinOutputs& twin) {
  row_offsets(evidence);
  const Tensor& input = evidence.inputs.at("input");
  const auto find_fault = [&](std::int64_t first, std::int64_t end) -> std::string {
    for (Stretch at(on_host, first, end); at.next();) {
      const auto x = at.read(input);
      const auto y = at.read(twin.tensors.at("output"));
      if (are_probabilities(x, y)) continue;
      std::int64_t i = 0;
      while (are_probabilities(x.subspan(i, 1), y.subspan(i, 1))) ++i;
      const auto value = static_cast<float>(y[i]);
      i += at.first();
      return std::isfinite(value) && value >= 0
                 ? fmt::format("element {} is masked, but its output is {}, not 0", i, value)
                 : fmt::format("element {} of output is {}, which is no probability", i, value);
    }
    return "";
  };
  for (const std::string& fault : Parts(input.size()).map(find_fault)) {
    if (!fault.empty()) return {false, fault};
  }
  return {true, ""};
}

// In 16 bits, a sum may be off by the sum of its terms' tolerances.
Finding check_row_sums(const Evidence& evidence, const TwinOutputs& twin) {
  const auto offsets = row_offsets(evidence);
  const Tensor& output = twin.tensors.at("output");
  const std::optional<Tolerance> each = narrow_tolerance(output.dtype());
  const std::int64_t rows = std::ssize(offsets) - 1;
  std::vector<double> sums(rows);
  parts_of_rows(offsets).each([&](std::int64_t row, std::int64_t end_row) {
    for (; row < end_row; ++row) {
      for (Stretch at(on_host, offsets[row], offsets[row + 1]); at.next();)
        sums[row] += sum_of(at.read(output));
    }
  });
  std::map<double, ErrorTally> by_tolerance;
  for (std::int64_t row = 0; row < rows; ++row) {
    const auto length = static_cast<double>(offsets[row + 1] - offsets[row]);
    const double allowed = each ? each->relative + each->absolute * length : row_sum_tolerance;
    by_tolerance.try_emplace(allowed, "the sum of row", Shape{rows}, Tolerance{allowed, 0})
        .first->second.add(row, sums[row], 1);
  }
  std::vector<Finding> findings;
  findings.reserve(by_tolerance.size());
  for (const auto& [allowed, tally] : by_tolerance) findings.push_back(tally.finding());
  return combine(findings);
}

}  // namespace

ExactMoments moments(const Tensor& input, std::int64_t begin, std::int64_t end,
                     std::vector<double>& terms) {
  terms.resize(end - begin);
  widen_all(input.dtype(), &input.bytes()[begin * dtype_bytes(input.dtype())], terms.size(),
            terms.data());
  return exponentiate(terms);
}

std::vector<Gate> output_gates(Tolerance allowed) {
  return {gate_each_twin("reference",
                         [allowed](const Evidence& evidence, const TwinOutputs& twin) {
                           return check_reference(evidence, twin, allowed);
                         }),
          gate_each_twin("range", check_range), gate_each_twin("row_sums", check_row_sums)};
}

}  // namespace kernelproof::softmax
