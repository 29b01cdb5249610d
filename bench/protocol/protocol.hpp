// The protocol of one case, from its first upload to its files.
#pragma once

#include <optional>

#include "bench/protocol/case_run.hpp"
#include "bench/protocol/planned_case.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// Leaves the case's two files under their temporary names. `user_tensors`, if given, are the
/// constants and fixture 0.
void run_protocol(const PlannedCase& planned, std::optional<Tensors> user_tensors,
                  const Settings& settings, Device& device, const RunFolder& folder,
                  Observer& observer);

}  // namespace kernelproof
