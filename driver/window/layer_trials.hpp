// `gate layers`: each variant of the window network, tried on given tensors and judged by layer.
#pragma once

#include <string>
#include <vector>

#include "analysis/outcome/findings.hpp"
#include "analysis/summary/summary.hpp"
#include "bench/protocol/trial.hpp"
#include "driver/steps/executor.hpp"
#include "reference/window/layer_check.hpp"

namespace kernelproof::window {

struct VariantResult {
  std::string name;
  Trial trial;
  std::vector<TensorFigures> lines;
  std::vector<MetricSummary> times;  ///< Of each layer, and their sum within each call.

  bool failed() const;
};

Findings findings_of(const std::vector<VariantResult>& results);

class LayerTrials {
 public:
  /// Of the options, this takes the device, the variants, the child and its time limit. Throws
  /// InputError or ResourceError if nothing can be tried.
  LayerTrials(const std::vector<Workload>& workloads, const LayerRequest& request,
              const RunOptions& options);

  const LayerCheck& check() const { return check_; }
  const DeviceInfo& device() const { return device_; }
  const std::vector<const Variant*>& variants() const { return variants_; }
  VariantResult attempt(const Variant& variant, int timed_calls) const;

 private:
  Execution execution_;
  const Workload& workload_;
  LayerCheck check_;
  DeviceInfo device_;
  std::vector<const Variant*> variants_;
};

}  // namespace kernelproof::window
