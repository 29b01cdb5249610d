// A folder with a profile for each rank of a job.
#pragma once

#include "trace/profiles/profile_summary.hpp"

namespace kernelproof {

/// By name. Empty for a folder without profiles, and for a run or a bundle. Throws InputError if
/// it has only profiles that cannot be read.
std::vector<Path> profiles_in(const Path& folder);
/// By rank. They are read side by side, on as many threads as there are cores. Throws InputError.
std::vector<ProfileSummary> summarize_ranks(const std::vector<Path>& files,
                                            const std::string& range,
                                            const std::vector<std::string>& communication_patterns);

struct Straggler {
  /// The first two name a rank, and the others say why none is named.
  enum class Basis { waited_for, busiest, level, damaged, not_ranks };

  Basis basis = Basis::level;
  std::size_t index = 0;
  double lag_us = 0;  ///< Against the median of the other ranks.

  bool is_named() const { return basis <= Basis::busiest; }
};
Straggler find_straggler(const std::vector<ProfileSummary>& ranks);
Json ranks_json(const std::vector<ProfileSummary>& ranks);

}  // namespace kernelproof
