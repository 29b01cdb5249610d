// Checks stored evidence, trusting nothing derived. docs/reviewing.md says what that proves.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

#include "analysis/softmax/flat.hpp"
#include "analysis/summary/proof.hpp"

namespace kernelproof {

struct FileFinding {
  std::string file;  ///< Relative to the folder.
  std::string message;
};

struct Verification {
  std::string digest;  ///< Empty if there is no manifest.
  bool simulated = false;
  std::int64_t verified_files = 0;
  std::int64_t omitted_files = 0;
  std::int64_t traces_rechecked = 0;
  std::int64_t outputs_rechecked = 0;  ///< One per twin and fixture.
  std::vector<FileFinding> problems;
  /// What this machine or this user could not do. It says nothing about the evidence.
  std::vector<FileFinding> obstacles;
  bool lacked_resources = false;  ///< One of them is a want of memory, processes or descriptors.
  std::vector<std::string> unchecked;
  std::vector<std::string> warnings;
  /// Variants that the run itself reports as wrong, crashed or hung. No time rests on them.
  std::vector<std::string> recorded_failures;
  std::vector<OutputErrors> outputs;
  /// Why proofs are weak. Those of a run from before gates were tested are among the warnings.
  std::vector<std::string> weak;
  ProofStatement statement;  ///< What the evidence proves if it holds.

  /// If `strict`, nothing may be unchecked, failed or weak either.
  bool holds(bool strict) const {
    return problems.empty() && obstacles.empty() &&
           (!strict || (unchecked.empty() && recorded_failures.empty() && weak.empty()));
  }
};

/// Takes a run, a review bundle, a flat bundle or a flat case folder, and throws InputError for
/// anything else. Outputs are rechecked for the problems of `workloads`.
Verification verify(const Path& folder, const std::vector<Workload>& workloads,
                    const std::string& expected_digest = "");

}  // namespace kernelproof
