// A run from start to finish.
#pragma once

#include <functional>
#include <vector>

#include <kernelproof/run.hpp>

#include "driver/resume.hpp"

namespace kernelproof {

/// For a caller that shows a run as it goes.
struct RunListener {
  /// Once the folder holds a run that can be resumed.
  std::function<void(const RunRecord&, const Path& folder, const std::vector<Retry>&)> on_start;
  /// For each case in turn, whether it was measured now or before.
  std::function<void(const CaseRecord&, const RunRecord&)> on_case;
  /// Right after on_start, with the cases and their twins as they are before anything has run.
  std::function<void(const std::vector<CaseRecord>&)> on_plan;
};

struct FinishedRun {
  Path folder;
  StoredRun stored;
};

/// What run_workloads does, with the whole record as its result.
FinishedRun perform_run(const std::vector<Workload>& workloads, const RunOptions& options,
                        const RunListener& listener = {});

/// What on_plan would be given. Nothing is measured or written.
std::vector<CaseRecord> cases_to_run(const std::vector<Workload>& workloads,
                                     const RunOptions& options);

struct OnceCalled {
  std::string case_name;
  std::vector<TwinRecord> twins;
};
/// Gates each twin, and then makes one call of it that is marked for an outside profiler.
std::vector<OnceCalled> call_once(const std::vector<Workload>& workloads,
                                  const RunOptions& options);

}  // namespace kernelproof
