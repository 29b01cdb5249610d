#include "driver/window/layer_trials.hpp"

#include <algorithm>

#include "core/text/text.hpp"
#include "driver/plan/plan.hpp"

namespace kernelproof::window {
namespace {

const Workload& window_workload(const std::vector<Workload>& workloads) {
  for (const Workload& workload : workloads) {
    if (workload.problem.name == "window") return workload;
  }
  throw InputError("this program has no window workload; use `kernelproof` itself");
}

std::vector<MetricSummary> summarize_steps(const std::vector<Series>& steps) {
  std::vector<MetricSummary> times;
  std::vector<double> sums(steps.empty() ? 0 : steps[0].values.size());
  for (const Series& step : steps) {
    times.push_back({step.name, quantiles(step.values)});
    for (std::size_t call = 0; call < std::min(sums.size(), step.values.size()); ++call)
      sums[call] += step.values[call];
  }
  if (!steps.empty()) times.push_back({"sum", quantiles(sums)});
  return times;
}

}  // namespace

bool VariantResult::failed() const {
  return trial.status == Status::fail || !std::ranges::all_of(lines, &TensorFigures::passed);
}

Findings findings_of(const std::vector<VariantResult>& results) {
  Findings found;
  for (const VariantResult& result : results) {
    if (result.trial.status != Status::pass)
      found.add(result.failed() ? finding::failed : finding::unavailable, result.name,
                result.trial.reason);
    for (const TensorFigures& line : result.lines) {
      if (!line.passed) found.add(finding::failed, result.name + "/" + line.name, line.message);
    }
  }
  if (found.of(finding::unavailable).size() == results.size())
    found.add(finding::nothing_timed, "", "nothing was checked: " + results[0].trial.reason);
  return found;
}

LayerTrials::LayerTrials(const std::vector<Workload>& workloads, const LayerRequest& request,
                         const RunOptions& options)
    : execution_{workloads, options.child, options.timeout_s},
      workload_(window_workload(workloads)) {
  const DeviceRequest wanted = parse_device_request(options.device);
  check_ = plan_layer_check(request);
  std::vector<PlannedCase> planned = {{&workload_, check_.spec}};
  const Settings settings = choose_variants(planned, options);
  device_ = choose_device(wanted, find_devices(execution_, wanted.backend, 0),
                          wanted_backends(planned, settings))
                .info;
  variants_ = select_variants(workload_, settings, device_.backend);
  std::erase_if(variants_,
                [&](const Variant* variant) { return variant->backend != device_.backend; });
  if (variants_.empty()) {
    throw ResourceError(
        fmt::format("these layers have no {} kernels; without a GPU, install lavapipe (Debian: "
                    "mesa-vulkan-drivers) and use --device vulkan",
                    device_.backend));
  }
  require_memory(planned[0], settings, device_);
}

VariantResult LayerTrials::attempt(const Variant& variant, int timed_calls) const {
  const TemporaryFolder scratch;
  const RunFolder folder(scratch.root());
  write_trial_request(folder, check_.spec, check_.inputs);
  VariantResult result{variant.name};
  try {
    const auto executor = execution_.start();
    executor->ask(message::Try{workload_.problem.name,
                               static_cast<int>(&variant - workload_.variants.data()), device_,
                               folder.root(), timed_calls});
    executor->close();
    result.trial = read_trial_result(folder);
  } catch (const Breakdown& breakdown) {
    result.trial = {Status::fail, breakdown.what()};
  } catch (const ResourceError& error) {
    result.trial = {Status::fail, error.what()};
  }
  if (result.trial.status == Status::pass)
    result.lines = judge_layers(check_, std::exchange(result.trial.outputs, {}));
  if (!result.failed()) result.times = summarize_steps(result.trial.steps_us);
  return result;
}

}  // namespace kernelproof::window
