// Runs two builds in turns, and judges the pairs.
#pragma once

#include <array>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "analysis/compare/compare.hpp"
#include "core/system/subprocess.hpp"

namespace kernelproof {

struct AbRequest {
  std::array<std::string, 2> binaries;  ///< The old and the new.
  std::vector<std::string> run_options;
  int pairs = 0;          ///< If 0, it goes on until all is decided or the time is up.
  double max_time_s = 0;  ///< 0 for the usual limit.
  std::string out;        ///< If empty, the runs are not kept.
  double timeout_s = 0;   ///< 0 for the usual limits.
  std::string metric;
  CompareOptions judging;
};

/// One of the two programs left no run.
struct FailedRun : InputError {
  FailedRun(const std::string& what, Ending how) : InputError(what), ending(std::move(how)) {}
  Severity severity() const {
    return ending.status == static_cast<int>(Severity::unavailable) ? Severity::unavailable
                                                                    : Severity::error;
  }

  Ending ending;
};

using PairTimings = std::array<Timings, 2>;

/// What a way of measuring needs for one pair.
struct PairRequest {
  const AbRequest& ab;
  std::array<Path, 2> folders;
  int first = 0;  ///< The side that begins.
  std::function<void()> on_tick;
  int number = 0;
  std::set<std::string> settled;  ///< The benchmarks that need no more pairs for now.

  /// A file of that name in the current folder is meant, before one in PATH.
  std::vector<std::string> command(int side) const;
};

Changes run_ab(const AbRequest& request,
               const std::function<void(const std::string& run, double fraction)>& on_progress);

}  // namespace kernelproof
