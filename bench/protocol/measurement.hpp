// One case of either kind, in three steps: it is prepared, has any number of rounds, and is
// finished. Between the steps its device rests, so that another measurement can take a turn.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

/// One twin's single calls in one round.
struct RoundTimes {
  std::string name;
  double host_single_us = 0;
  double device_single_us = 0;
};

/// What earlier processes of the same case have settled, so that this one's samples are like
/// theirs.
struct Precedent {
  std::map<std::string, int> batches;             ///< By twin, like the next.
  std::map<std::string, std::string> breakdowns;  ///< How each function ended a process.
  bool timed_on_unseen = false;
};

/// What a measurement tells whoever watches it, so that a crash or a hang can be blamed.
class Observer {
 public:
  virtual ~Observer() = default;
  /// `twin` is empty while no variant's code runs.
  virtual void doing(const std::string& twin, const std::string& activity) = 0;
  /// A call or a batch is about to begin, and should take about this long; 0 if that is unknown.
  virtual void calling(double expected_us) = 0;
  virtual void twin_failed(const TwinRecord& twin) = 0;
};

class Measurement {
 public:
  virtual ~Measurement() = default;

  virtual const CaseRecord& record() const = 0;
  /// Whether any twin is left to time.
  bool can_go_on() const {
    return std::ranges::count(record().twins, Status::pass, &TwinRecord::status) > 0;
  }
  /// Gives the times of the twins that still pass.
  virtual std::vector<RoundTimes> round() = 0;
  /// Leaves the case's files under their temporary names.
  virtual void finish(Stop stopped_by) = 0;
  /// The rounds under the backend's profiler, if it has one. It then writes the case's file anew.
  virtual void profile() {}
};

}  // namespace kernelproof
