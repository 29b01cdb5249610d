// Whether benchmarks have slowed down. docs/reference/comparing.md gives the method.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "analysis/compare/estimate.hpp"
#include "analysis/compare/policy.hpp"
#include "analysis/outcome/junit.hpp"
#include "core/statistics.hpp"

namespace kernelproof {

/// The gravest come first.
enum class Change { regression, failed, missing, inconclusive, improvement, added, same, removed };
std::string change_name(Change change);

/// What profiles are compared by.
inline constexpr const char* kernel_metric = "kernel_time_us";

struct CompareOptions {
  double threshold_percent = 5;
  bool force = false;      ///< Compare across devices and settings, and simulated runs.
  bool paired = false;     ///< The sides' runs were made in pairs, in the order given.
  bool in_turns = false;   ///< And the rounds of each pair side by side.
  double level_share = 1;  ///< Of the usual error rate, if the same data get several looks.
  Policy policy;
};

/// The chance of a false alarm that the tests of one command share.
inline constexpr double suite_significance = 0.01;

/// With fewer in a process, its p90 is little more than its slowest call.
inline constexpr std::size_t least_calls_for_ends = 10;

struct PercentileChange {
  Estimate estimate;
  std::optional<Change> verdict;  ///< Empty if the source cannot show this percentile.
};

struct BenchmarkChange {
  std::string name;
  Change verdict = Change::same;
  std::string reason;  ///< For a verdict that the figures do not explain.
  Quantiles base{NAN, NAN, NAN};
  Quantiles now{NAN, NAN, NAN};
  std::size_t base_samples = 0;
  std::size_t new_samples = 0;
  PercentileChange p10;
  PercentileChange median;
  PercentileChange p90;
  double threshold_percent = 0;
  std::string accepted;  ///< Why a policy accepts its slowdown, its absence or its looser proof.
  bool wants_samples = false;         ///< It is inconclusive, and more of them could change that.
  std::vector<std::string> weakened;  ///< How the new side's proof is weaker than the base's.
  std::vector<std::string> weak;      ///< Why either side's is weak.
  bool is_loosened = false;           ///< It is weaker by its author's doing.
  std::vector<std::string> graph_changes;  ///< Of a regression's variant.

  /// Whether its verdict is that of the p90, and not that of the median.
  bool is_by_tail() const { return verdict == p90.verdict && verdict != median.verdict; }
  const Estimate& deciding() const { return (is_by_tail() ? p90 : median).estimate; }
  bool is_worse() const {
    return verdict == Change::regression || verdict == Change::missing || is_loosened;
  }
};

/// A profile's busy and idle time: the medians of its steps, or the whole if it has none.
struct DeviceUse {
  double busy_us = 0;
  double idle_us = 0;
};
struct UseChange {
  bool per_step = false;
  bool lost_work = false;  ///< On either side, so that neither figure can be trusted.
  DeviceUse base;
  DeviceUse now;
  bool base_lost_work = false;  ///< So that a rise may be none.

  std::string sentence() const;
};

struct Changes {
  std::string metric;
  double threshold_percent = 0;
  double significance = 0;
  SampleKind sample_kind = SampleKind::round;
  std::vector<BenchmarkChange> results;
  std::vector<std::string> notes;
  bool in_turns = false;
  std::string base_commit;  ///< These three are empty if they are unknown.
  std::string new_commit;
  std::string device;
  std::optional<UseChange> use;  ///< Only profiles have it. Their benchmarks are kernels.

  std::vector<std::string> changed_files;  ///< If there are any, there are no results.
  std::string obstacle;  ///< Why no benchmark could be held against its base; empty if one was.

  std::ptrdiff_t count(Change change) const;
  /// Whether there is a finding that is a failure.
  bool alarming() const;
  /// The counts of the verdicts, in a sentence.
  std::string headline() const;
  std::string method() const;
};

/// Throws InputError if the runs cannot be compared.
Changes compare_timings(const std::vector<Timings>& base, const std::vector<Timings>& now,
                        const CompareOptions& options);
/// Gives the result its percentiles, and the verdict that follows from them.
void judge_times(BenchmarkChange& result, const Side& base, const Side& now,
                 const Changes& changes);
/// Phrases, such as "1 kernel more (4 to 5)".
std::vector<std::string> graph_changes(const GraphRecord& base, const GraphRecord& now);
/// Marks what the policy accepts.
void accept_changes(Changes& changes, const Policy& policy);

/// The same for the kernels of profiles. One that is gone is `removed`, which is no alarm.
Changes compare_profiles(const std::vector<std::string>& base, const std::vector<std::string>& now,
                         const CompareOptions& options);

/// The same for runs, profiles or other programs' files, which it reads.
Changes compare_paths(const std::vector<std::string>& base, const std::vector<std::string>& now,
                      const std::string& metric, const CompareOptions& options);

/// "0.98 to 1.03"; "-" if there is none.
std::string interval_text(const Estimate& estimate);
Json changes_json(const Changes& changes);
std::vector<TestRow> test_rows(const Changes& changes);

}  // namespace kernelproof
