// One metric's samples from any source, as `compare` and `history` take them.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/machine.hpp"
#include "analysis/compare/proof_terms.hpp"
#include "core/statistics.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// What must be equal for times to be comparable, as far as a source states it.
using Conditions = std::map<std::string, std::string>;

/// "cache warm against cold", for each key that both have with different values.
std::vector<std::string> differences(const Conditions& base, const Conditions& other);

/// Their names, or their number if they are many.
std::string benchmarks_text(const std::vector<std::string>& names);

/// What is left of samples that were not kept.
struct Moments {
  double mean_us = 0;
  double deviation_us = NAN;
  std::int64_t count = 1;
  /// Where a file has it, it takes the mean's place, which rare stalls move.
  double median_us = NAN;
  double interquartile_us = NAN;

  bool has_median() const { return !std::isnan(median_us); }
  double centre_us() const { return has_median() ? median_us : mean_us; }
};

struct Timing {
  std::string name;  ///< "<case>/<twin>", or Google Benchmark's.
  Status status = Status::pass;
  std::string reason;
  std::vector<double> samples_us;
  Conditions conditions;
  int batch = 0;                    ///< The calls in each sample, for a metric of batches.
  std::optional<ProofTerms> proof;  ///< Only a run has one.
  std::optional<Moments> moments;   ///< Only if there are no samples.
  double tick_us = 0;               ///< Of its clock; 0 if unknown.
  bool has_rounds = false;    ///< Its samples are spread over a case's whole time, as a run's are.
  bool are_launches = false;  ///< Of one kernel in a profile, in their order, on whatever shapes.
  int processes = 1;          ///< Each gave an equal share of the samples.
  bool is_gpu_time = false;
  Yardsticks yardsticks;
  std::string partner;        ///< Its base or, if it is that itself, another variant; may be empty.
  double paired_ratio = NAN;  ///< The median of its time over the partner's in the same round.
  std::optional<bool> blocked;  ///< Whether CUDA's blocker kept the launches out of most samples.
  std::optional<GraphRecord> graph;  ///< Of its variant.
  /// If its name holds a device's index: what it is, whichever index that device has.
  std::string identity;

  /// Moments have no percentiles beside their centre.
  Quantiles spread() const {
    return moments ? Quantiles{NAN, moments->centre_us(), NAN, !moments->has_median()}
                   : quantiles(samples_us);
  }
  /// One for each of so many equal shares of its samples.
  std::vector<TimeReading> readings(int parts) const;
};

/// Of one run or one file.
struct Timings {
  std::string path;
  std::string metric;
  std::string started;  ///< As the source writes it; may be empty, like the next two.
  std::string commit;
  std::map<std::string, std::string> labels;
  bool simulated = false;
  bool is_unfinished = false;
  bool lacked_memory = false;  ///< A variant failed for that reason.
  Conditions conditions;
  std::vector<std::string> warnings;
  std::vector<Timing> benchmarks;
  std::vector<std::string> changed_files;  ///< If there are any, it has no benchmarks.
};

/// The metric to read from all of these: `wanted` if it is given, the one that the flat layout has
/// if one of them is flat, and else empty, for each source's own.
std::string common_metric(const std::vector<std::string>& paths, const std::string& wanted);

/// From a run, a review bundle, the flat layout or another tool's file. Throws InputError.
Timings read_timings(const Path& path, const std::string& metric);
Timings timings_of(const StoredRun& run, const std::string& metric);

}  // namespace kernelproof
