// The devices of this machine, for a caller that lists them.
#pragma once

#include <optional>
#include <vector>

#include <kernelproof/run.hpp>

#include "bench/devices/backends.hpp"

namespace kernelproof {

struct DeviceSurvey {
  std::vector<BackendReport> backends;
  std::optional<DeviceChoice> automatic;  ///< What "auto" takes for the workloads, if any will do.
};

DeviceSurvey survey_devices(const std::vector<Workload>& workloads,
                            const std::optional<ChildCommand>& child);

}  // namespace kernelproof
