// The checks on a twin's timed calls. Each is made at its moment, and the case's record counts it.
#pragma once

#include <array>

#include "bench/protocol/case_run.hpp"

namespace kernelproof {

/// What a check follows. A turn is all of a twin's calls until another twin's begin.
enum class Moment { single_call, batch, turn };

struct Check {
  const char* name;
  Moment moment;
  /// Returns whether it had anything to go by. It throws WrongCall.
  bool (*make)(CaseRun& run, Twin& twin);
};

/// The outputs are those of the call that the gates passed or, on an unseen input, pass them.
bool check_single_call(CaseRun& run, Twin& twin);
bool check_batch_end(CaseRun& run, Twin& twin);
/// The inputs and the guards, which nothing mends between calls, are unchanged.
bool check_surroundings(CaseRun& run, Twin& twin);
/// A result that cannot be poisoned is right after a call on other inputs too, and so is not stale.
bool check_held_results(CaseRun& run, Twin& twin);

inline constexpr std::array checks = {
    Check{check::timed_calls, Moment::single_call, check_single_call},
    Check{check::batch_ends, Moment::batch, check_batch_end},
    Check{"surroundings", Moment::turn, check_surroundings},
    Check{"held_results", Moment::turn, check_held_results}};

inline void make_checks(CaseRun& run, Twin& twin, Moment moment) {
  for (const Check& each : checks) {
    if (each.moment == moment && twin.passing() && each.make(run, twin))
      ++run.record.proof.checks[each.name][twin.record->name];
  }
}

}  // namespace kernelproof
