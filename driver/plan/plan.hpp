// Turns a request into cases, and refuses what cannot work before anything is written.
#pragma once

#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

#include "bench/protocol/planned_case.hpp"
#include "driver/plan/declarations.hpp"
#include "driver/plan/selection.hpp"
#include "driver/plan/user_input.hpp"
#include "store/run/records.hpp"
#include "store/run/run_options.hpp"

namespace kernelproof {

/// These throw InputError, or ResourceError for a case too large for any machine. The first throws
/// Unavailable for a case that its problem skips.
PlannedCase plan_named_case(const std::vector<Workload>& workloads, const std::string& name);
UserCase adopt_user_input(const Problem& problem, const UserInput& input,
                          const InputOptions& options);

/// What the options ask for: the input's cases, or those of requested_names.
struct Plan {
  Plan(const std::vector<Workload>& declared, const RunOptions& options);
  Plan(const Plan&) = delete;  // The cases point to the workloads.

  std::vector<Workload> workloads;  ///< As `configured` gives them.
  std::vector<PlannedCase> cases;
  Settings settings;
  std::map<std::string, std::string> left_out;
};

/// Throws ResourceError, with the size needed, if the case does not fit the host or the device.
void require_memory(const PlannedCase& planned, const Settings& settings, const DeviceInfo& device,
                    int copies = 1);

}  // namespace kernelproof
