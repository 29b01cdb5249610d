// Dividing a sweep into shards, and joining their runs into one.
#pragma once

#include <string>
#include <vector>

#include "bench/protocol/planned_case.hpp"
#include "core/system/files.hpp"

namespace kernelproof {

/// Proportional to a case's time, roughly.
double cost_of(const PlannedCase& planned);
/// One of `count` shares of about equal cost, in the cases' order. It depends on the cases alone.
std::vector<PlannedCase> shard_of(const std::vector<PlannedCase>& cases, int index, int count);

/// `out` must be absent or empty. Throws InputError, naming the shard, for a gap, an overlap, or
/// other settings or another binary. Returns a sentence for each damaged file; if there is any,
/// nothing is written.
std::vector<std::string> merge_shards(const std::vector<std::string>& shards, const Path& out);

}  // namespace kernelproof
