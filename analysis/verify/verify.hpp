// Checks stored evidence, trusting nothing derived. docs/reviewing.md says what that proves.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

#include "core/system/files.hpp"

namespace kernelproof {

struct FileFinding {
  std::string file;  ///< Relative to the folder.
  std::string message;
};

/// One softmax output of the flat layout, against float64.
struct OutputErrors {
  std::string file;
  double max_error = 0;
  double max_row_sum_error = 0;
};

struct Verification {
  std::string digest;  ///< Empty if there is no manifest.
  bool simulated = false;
  std::int64_t verified_files = 0;
  std::int64_t omitted_files = 0;
  std::int64_t traces_rechecked = 0;
  std::int64_t outputs_rechecked = 0;  ///< One per twin and fixture.
  std::vector<FileFinding> problems;
  std::vector<std::string> unchecked;
  std::vector<std::string> warnings;
  /// Variants that the run itself reports as wrong, crashed or hung. No time rests on them.
  std::vector<std::string> recorded_failures;
  std::vector<OutputErrors> outputs;
};

/// Takes a run, a review bundle, a flat bundle or a flat case folder, and throws InputError for
/// anything else. Outputs are rechecked for the problems of `workloads`.
Verification verify(const Path& folder, const std::vector<Workload>& workloads,
                    const std::string& expected_digest = "");

}  // namespace kernelproof
