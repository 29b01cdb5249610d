// Finishing a run, and joining shards into one.
#pragma once

#include <string>
#include <vector>

#include "store/run/manifest.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// Writes the summary, benchmark.json and the report, and then the manifest, which also lists the
/// `omitted` tensors.
void finish_run(const RunFolder& folder, const std::vector<ManifestEntry>& omitted = {});

/// `out` must be absent or empty. Throws InputError, naming the shard, for a gap, an overlap, or
/// other settings or another binary. Returns a sentence for each damaged file; if there is any,
/// nothing is written.
std::vector<std::string> merge_shards(const std::vector<std::string>& shards, const Path& out);

}  // namespace kernelproof
