// Finishing a run.
#pragma once

#include <string>
#include <vector>

#include "store/run/manifest.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// Writes the summary, benchmark.json and the report, and then the manifest, which also lists the
/// `omitted` tensors.
void finish_run(const RunFolder& folder, const std::vector<ManifestEntry>& omitted = {});

}  // namespace kernelproof
