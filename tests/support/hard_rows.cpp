#include "tests/support/hard_rows.hpp"

#include <algorithm>
#include <cmath>

#include <kernelproof/softmax.hpp>

#include "bench/protocol/case_run.hpp"
#include "reference/gates/gates.hpp"
#include "reference/softmax/rows.hpp"
#include "tests/support/test.hpp"
#include "tests/support/unwatched.hpp"

namespace kernelproof::test {
namespace {

UserInput hard_input(const std::vector<std::int64_t>& lengths) {
  std::vector<std::int64_t> bounds = {0};
  for (const std::int64_t length : lengths) bounds.push_back(bounds.back() + length);
  const std::int64_t rows = std::ssize(lengths);
  const Tensor offsets = Tensor::of(bounds);
  Tensor values =
      softmax::seeded_rows(softmax::rows_case(rows, 0, bounds.back()), {{"offsets", offsets}}, 7, 1)
          .at("input");
  // The last row keeps only its last value, which masks whole tiles, warps and vectors.
  const auto last = values.values<float>().subspan(bounds[rows - 1]);
  if (rows > 1) {
    std::ranges::fill(last, -INFINITY);
    last.back() = -3e38F;
  }
  if (std::ranges::count(lengths, lengths[0]) != rows) return {values, offsets};
  return {values.reshaped({rows, lengths[0]}), std::nullopt};
}

void check_workload(Device& device, Workload workload, const UserInput& input) {
  workload.problem.gates[0] = softmax::output_gates({1e-30, 2e-5})[0];
  const UserCase adopted = workload.problem.adopt_input(input);
  Unwatched observer;
  Workspace workspace(device, observer, adopted.spec, adopted.tensors);
  workspace.set_inputs(adopted.tensors);
  Evidence evidence{adopted.spec, adopted.tensors, {}};
  for (const Variant& variant : workload.variants) {
    if (variant.backend != device.info().backend || variant.vendor) continue;
    if (variant.backend == "vulkan" && variant.name == "phased") continue;  // Unavailable.
    INFO(variant.name);
    PreparedVariant prepared(workspace, variant);
    for (const Mode mode : {Mode::stream, Mode::graph}) {
      const Call call = make_call(device, prepared, mode);
      prepared.reset();
      call();
      device.synchronize();
      const std::string damage = prepared.guard_damage() + prepared.input_damage();
      if (!damage.empty()) FAIL_CHECK(damage);
      evidence.twins.push_back(
          {twin_name(variant.name, mode), variant.name, true, prepared.outputs()});
    }
  }
  REQUIRE(evidence.twins.size() >= 4);
  const auto results = run_gates(workload.problem, evidence);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const GateRecord* failed = first_failure(results[i]);
    if (failed != nullptr) FAIL_CHECK(evidence.twins[i].twin << ": " << failed->finding.message);
  }
}

}  // namespace

void check_softmax(Device& device, const std::vector<std::int64_t>& lengths, bool with_dag) {
  INFO(lengths.size() << " rows, the first of " << lengths[0]);
  const UserInput input = hard_input(lengths);
  check_workload(device, row_softmax(), input);
  if (with_dag) check_workload(device, dag_softmax(), input);
}

void check_narrow_softmax(Device& device, const std::vector<std::int64_t>& lengths) {
  for (const DType dtype : {DType::f16, DType::bf16}) {
    INFO(lengths.size() << " rows of " << dtype_name(dtype) << ", the first of " << lengths[0]);
    UserInput input = hard_input(lengths);
    if (dtype == DType::f16 && lengths.size() > 1) input.values.values<float>().back() = -65504;
    input.values = input.values.converted(dtype);
    input.keep_type = true;
    check_workload(device, row_softmax(), input);
  }
}

}  // namespace kernelproof::test
