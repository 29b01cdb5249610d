// The two jobs that a parent gives to a child: finding the devices, and running one case. The
// parent itself opens no device, so a crash, a hang or a sticky device error costs one case.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/devices/backends.hpp"
#include "bench/protocol/trial.hpp"
#include "driver/plan.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// If this process is such a child, does its job and exits.
void serve_parent(const std::vector<Workload>& workloads);

/// The named backend, or all for "auto". Each has its own child, so a driver that crashes costs
/// only its own.
std::vector<BackendReport> find_devices(const std::string& backend, int threads);

/// Runs one case and commits its files. A child that dies is recorded as the case's error.
/// Returns false if the workload's own declaration was at fault. Throws Interrupted, OutputError
/// and ResourceError, and then leaves nothing of the case behind.
bool run_case(const PlannedCase& planned, const RunRequest& request, const DeviceInfo& device,
              const RunFolder& folder, const std::function<void(double fraction)>& on_progress);

/// `variant` is one of the planned workload's.
Trial run_trial(const PlannedCase& planned, const Variant& variant, const Tensors& inputs,
                const DeviceInfo& device, int timed_calls, double timeout_s);

}  // namespace kernelproof
