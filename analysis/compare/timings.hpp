// One metric's samples from any source, as `compare` and `history` take them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/compare/proof_terms.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// What must be equal for times to be comparable, as far as a source states it.
using Conditions = std::map<std::string, std::string>;

/// "cache warm against cold", for each key that both have with different values.
std::vector<std::string> differences(const Conditions& base, const Conditions& other);

/// Their names, or their number if they are many.
std::string benchmarks_text(const std::vector<std::string>& names);

struct Timing {
  std::string name;  ///< "<case>/<twin>", or Google Benchmark's.
  Status status = Status::pass;
  std::string reason;
  std::vector<double> samples_us;
  Conditions conditions;
  int batch = 0;                    ///< The calls in each sample, for a metric of batches.
  std::optional<ProofTerms> proof;  ///< Only a run has one.
};

/// Of one process.
struct Timings {
  std::string path;
  std::string metric;
  std::string started;  ///< As the source writes it; may be empty, like the next two.
  std::string commit;
  std::map<std::string, std::string> labels;
  bool simulated = false;
  Conditions conditions;
  std::vector<std::string> warnings;
  std::vector<Timing> benchmarks;
};

/// The metric to read from all of these: `wanted` if it is given, the one that the flat layout has
/// if one of them is flat, and else empty, for each source's own.
std::string common_metric(const std::vector<std::string>& paths, const std::string& wanted);

/// From a run, a review bundle, the flat layout or Google Benchmark's JSON. Throws InputError.
Timings read_timings(const Path& path, const std::string& metric);
Timings timings_of(const StoredRun& run, const std::string& metric);
/// Its metrics are `real_time`, `cpu_time` and counters whose names end in `_us`.
Timings read_google_benchmark(const Path& path, const std::string& metric);

}  // namespace kernelproof
