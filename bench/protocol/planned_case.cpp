#include "bench/protocol/planned_case.hpp"

#include <algorithm>

#include "bench/protocol/guest.hpp"
#include "core/axes.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

std::string family_of(const Variant& configuration) {
  const std::string& name = configuration.name;
  if (configuration.axes.empty()) return name;
  return name.substr(0, name.size() - combination_text(configuration.axes).size() - 1);
}

bool is_selected(const Variant& variant, const Settings& settings) {
  return settings.variants.empty() || std::ranges::count(settings.variants, variant.name) > 0;
}

std::vector<const Variant*> select_variants(const Workload& workload, const Settings& settings,
                                            const std::string& backend) {
  std::vector<const Variant*> selected;
  for (const Variant& variant : workload.variants) {
    if (variant.backend == backend && is_selected(variant, settings)) selected.push_back(&variant);
  }
  if (settings.variants.empty() && !selected.empty()) return selected;
  for (const Variant& variant : workload.variants) {
    if (is_selected(variant, settings) &&
        std::ranges::count(selected, variant.name, &Variant::name) == 0) {
      selected.push_back(&variant);
    }
  }
  return selected;
}

CaseRecord declare_case(const PlannedCase& planned, const Settings& settings,
                        const DeviceInfo& device) {
  const Problem& problem = planned.workload->problem;
  CaseRecord record{holds_functions(*planned.workload) ? CaseKind::functions : CaseKind::kernels};
  record.problem = {problem.name, problem.revision, problem.has_reference, planned.spec};
  record.device = as_used_by(*planned.workload, device);
  record.settings = measuring_settings(settings).brief();
  for (const Variant* variant : select_variants(*planned.workload, settings, device.backend)) {
    if (!record.has_gates()) {
      record.twins.push_back({variant->name, variant->name});
      record.functions.push_back({variant->name});
      continue;
    }
    for (const Mode mode : {Mode::stream, Mode::graph}) {
      TwinRecord& twin = find_or_add(record.twins, twin_name(variant->name, mode));
      twin.variant = variant->name;
      twin.mode = mode;
      twin.deterministic = variant->deterministic;
      twin.vendor = variant->vendor && variant->backend == device.backend;
      twin.technique = variant->technique;
      twin.improves_on = variant->improves_on;
      twin.computes_in = variant->computes_in;
      if (!variant->axes.empty()) twin.configuration_of = family_of(*variant);
      twin.axes = combination_values(variant->axes);
      if (variant->backend == device.backend) continue;
      twin.status = Status::unavailable;
      twin.reason = fmt::format("written for {}, not for {}", variant->backend, device.backend);
    }
  }
  return record;
}

}  // namespace kernelproof
