// Takes one case through its steps, in each of its processes, and commits its files.
#pragma once

#include <functional>

#include "driver/ab/turns.hpp"
#include "driver/steps/executor.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// A Breakdown is stored as the case's error. Anything else is thrown, and then nothing of the case
/// is left behind.
void measure_case(const Execution& execution, const PlannedCase& planned, const RunRecord& run,
                  const InputOptions& input, const RunFolder& folder, const TurnTaker& turns,
                  const std::function<void(double fraction)>& on_progress);

/// See call_once.
CaseRecord call_case_once(const Execution& execution, const PlannedCase& planned,
                          const RunRecord& run, const InputOptions& input);

}  // namespace kernelproof
