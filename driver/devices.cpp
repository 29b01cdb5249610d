#include "driver/devices.hpp"

#include "driver/plan/plan.hpp"
#include "driver/steps/executor.hpp"

namespace kernelproof {

DeviceSurvey survey_devices(const std::vector<Workload>& workloads,
                            const std::optional<ChildCommand>& child) {
  const std::vector<BackendReport> reports = find_devices({workloads, child}, "auto", 0);
  std::vector<PlannedCase> everything;
  for (const Workload& workload : workloads) everything.push_back({&workload, {}});
  try {
    return {reports, choose_device({"auto", {}}, reports, wanted_backends(everything, {}))};
  } catch (const ResourceError&) {
    return {reports, std::nullopt};
  }
}

}  // namespace kernelproof
