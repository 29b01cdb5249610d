// Whether benchmarks have slowed down. docs/regressions.md gives the method.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "analysis/compare/timings.hpp"
#include "core/statistics.hpp"

namespace kernelproof {

enum class Change { regression, failed, missing, inconclusive, improvement, added, same };
std::string change_name(Change change);

/// What one sample of a comparison is.
enum class SampleKind { round, run, pair };
constexpr auto enum_names(SampleKind /*any*/) { return std::array{"round", "run", "pair"}; }

struct CompareOptions {
  double threshold_percent = 5;
  bool force = false;   ///< Compare across devices and settings, and simulated runs.
  bool paired = false;  ///< The sides' runs were made in pairs, in the order given.
};

struct BenchmarkChange {
  std::string name;
  Change verdict = Change::same;
  std::string reason;  ///< For a verdict that the figures do not explain.
  Quantiles base{NAN, NAN, NAN};
  Quantiles now{NAN, NAN, NAN};
  Quantiles ratio{NAN, NAN, NAN};  ///< New over base: of each percentile, or within the pairs.
  std::size_t base_samples = 0;
  std::size_t new_samples = 0;
  double p_value = NAN;
  std::size_t samples_needed = 0;     ///< A side, if there were too few.
  std::vector<std::string> weakened;  ///< How the new side's proof is weaker than the base's.
  std::vector<std::string> weak;      ///< Why either side's is weak.
};

struct Changes {
  std::string metric;
  double threshold_percent = 0;
  double significance = 0;
  SampleKind sample_kind = SampleKind::round;
  std::vector<BenchmarkChange> results;
  std::vector<std::string> notes;

  std::ptrdiff_t count(Change change) const;
  /// Whether there is a regression, or a benchmark that failed or went missing.
  bool alarming() const;
  /// The counts of the verdicts, in a sentence.
  std::string headline() const;
  std::string method() const;
};

/// Throws InputError if the runs cannot be compared.
Changes compare_timings(const std::vector<Timings>& base, const std::vector<Timings>& now,
                        const CompareOptions& options);

/// The same for runs or other programs' files, which it reads.
Changes compare_paths(const std::vector<std::string>& base, const std::vector<std::string>& now,
                      const std::string& metric, const CompareOptions& options);

Json changes_json(const Changes& changes);

}  // namespace kernelproof
