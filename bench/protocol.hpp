// The protocol of one case, from its first upload to its files.
#pragma once

#include <optional>

#include "bench/case_run.hpp"
#include "bench/plan.hpp"
#include "store/run_folder.hpp"

namespace kernelproof {

/// A record of the case and its twins, before anything has run.
CaseRecord declare_case(const PlannedCase& planned, const Settings& settings,
                        const DeviceInfo& device);

/// Leaves the case's two files under their temporary names. `user_tensors`, if given, are the
/// constants and fixture 0.
void run_protocol(const PlannedCase& planned, std::optional<Tensors> user_tensors,
                  const Settings& settings, Device& device, const RunFolder& folder,
                  Observer& observer);

}  // namespace kernelproof
