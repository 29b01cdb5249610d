// A run from start to finish.
#pragma once

#include <functional>
#include <vector>

#include <kernelproof/run.hpp>

#include "analysis/outcome/findings.hpp"
#include "driver/resume.hpp"

namespace kernelproof {

/// For a caller that shows a run as it goes.
struct RunListener {
  /// Once the folder holds a run that can be resumed, with its cases as they are before they run.
  std::function<void(const StoredRun& planned, const Path& folder, const std::vector<Retry>&)>
      on_start;
  /// For each case in turn, whether it was measured now or before.
  std::function<void(const CaseRecord&, const RunRecord&)> on_case;
};

struct FinishedRun {
  Path folder;
  StoredRun stored;
  Findings findings;
};

/// What run_workloads does, with the whole record as its result.
FinishedRun perform_run(const std::vector<Workload>& workloads, const RunOptions& options,
                        const RunListener& listener = {});

/// The cases that on_start would be given. Nothing is measured or written.
std::vector<CaseRecord> cases_to_run(const std::vector<Workload>& workloads,
                                     const RunOptions& options);

/// Gates each twin, and then makes one call of it that is marked for an outside profiler. Nothing
/// is stored.
FinishedRun call_once(const std::vector<Workload>& workloads, const RunOptions& options);

}  // namespace kernelproof
