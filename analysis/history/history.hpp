// Each benchmark over many runs, where it moved for good, and how it stands now.
#pragma once

#include <string>
#include <vector>

#include "analysis/compare/compare.hpp"

namespace kernelproof {

struct HistoryPoint {
  std::size_t run = 0;
  Status status = Status::pass;
  std::string reason;
  TimeReading reading;
  bool has_tail = false;  ///< It has samples enough for a p90.
  std::string partner;    ///< See Timing, for these two.
  double paired_ratio = NAN;
  std::optional<ProofTerms> proof;
  std::vector<std::string> weakened;  ///< How that proves less than the point's before it.
};

struct HistoryShift {
  /// A slowdown that someone has yet to mend or to accept.
  bool is_alert() const { return ratio > 1 && lasts && accepted.empty(); }

  std::size_t begins = 0;  ///< Of the benchmark's points: the first that has left the old level,
  std::size_t ends = 0;    ///< and the first at the new. They differ for a creep.
  double ratio = 1;        ///< The new level over the old.
  double error = 0;        ///< Of its logarithm.
  double ratio_left = 1;   ///< Less than that, if later shifts have undone a part.
  bool is_of_tail = false;
  std::string relative_to;  ///< The partner, if only the ratio to it shows the shift.
  bool lasts = true;        ///< It has not been undone.
  bool doubted = false;     ///< It is to less time, but came with a weak or a weaker proof.
  std::string accepted;     ///< The policy's reason.
};

/// What most needs a reader's attention comes first.
enum class HistoryState {
  failing,
  slower,
  suspect,  ///< Its newest runs are slow, but too few to call a shift.
  weakened,
  gone,
  added,
  accepted,
  faster,
  recovered,
  steady,
  moved,  ///< It now runs under other conditions, as another history of the same name.
};
constexpr auto enum_names(HistoryState /*any*/) {
  return std::array{"failing",  "slower", "suspect",   "weakened", "gone", "added",
                    "accepted", "faster", "recovered", "steady",   "moved"};
}

/// A benchmark has one for each device and settings that it ran under.
struct BenchmarkHistory {
  std::string title() const { return distinction.empty() ? name : name + " (" + distinction + ")"; }

  std::string name;
  Conditions conditions;
  std::string distinction;  ///< How its conditions differ from those of the newest of its name.
  double tick_us = 0;
  bool is_on_cpu = false;  ///< By a run of ours.
  std::vector<HistoryPoint> points;
  std::vector<HistoryShift> shifts;  ///< In the order in which they began.
  bool is_current = false;           ///< It still runs.
  double suspect_ratio = 0;
  HistoryState state = HistoryState::steady;
};

struct History {
  std::vector<Timings> runs;  ///< In time order, without their benchmarks.
  std::vector<BenchmarkHistory> benchmarks;
  std::vector<std::string> changed_files;  ///< Their runs are left out.
  std::vector<std::string> warnings;       ///< On the policy.
};

/// Reads one run at a time. If any has no date, they keep the order given. A benchmark is kept if
/// `only` is in its name. Throws InputError.
History read_history(const std::vector<std::string>& paths, const std::string& metric,
                     const CompareOptions& options, const std::string& only = "");
/// The same of runs that have been read.
History history_of(std::vector<Timings> runs, const CompareOptions& options);
/// Gives each benchmark its shifts and its state.
void judge_history(History& history, const CompareOptions& options);

/// The benchmarks by their states, and within those what is newest and largest first.
std::vector<const BenchmarkHistory*> by_urgency(const History& history);
/// Its folder's name and its commit.
std::string run_label(const History& history, std::size_t run);
/// "32% slower since 2026-03-07 (1a2b3c4d5e6f)".
std::string shift_text(const History& history, const BenchmarkHistory& benchmark,
                       const HistoryShift& shift);
/// The shift that its state rests on, or null.
const HistoryShift* main_shift(const BenchmarkHistory& benchmark);
std::string state_text(const History& history, const BenchmarkHistory& benchmark);
/// The counts of the states, in a sentence.
std::string history_headline(const History& history);
/// The warnings of the runs and on the policy, and each proof that is weak or was weakened.
std::vector<std::string> history_notes(const History& history);
Json history_json(const History& history);
std::vector<TestRow> test_rows(const History& history);

}  // namespace kernelproof
