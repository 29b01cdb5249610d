// Runs two builds in turns, and judges the pairs.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "analysis/compare/compare.hpp"
#include "core/system/subprocess.hpp"

namespace kernelproof {

struct AbRequest {
  std::array<std::string, 2> binaries;  ///< The old and the new.
  std::vector<std::string> run_options;
  int pairs = 10;
  std::string out;  ///< If empty, the runs are not kept.
  std::string metric;
  CompareOptions judging;
};

/// One of the two programs left no run.
struct FailedRun : InputError {
  FailedRun(const std::string& what, Ending how) : InputError(what), ending(std::move(how)) {}
  Ending ending;
};

Changes run_ab(AbRequest request,
               const std::function<void(const std::string& run, double fraction)>& on_progress);

}  // namespace kernelproof
