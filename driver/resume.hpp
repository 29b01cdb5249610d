// Taking up a run that was begun before, and finishing one.
#pragma once

#include <string>
#include <vector>

#include "store/run/manifest.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// A case that is measured again.
struct Retry {
  std::string name;
  std::string cause;
};

/// Removes each case that timed out, was killed or is damaged, and leaves the run unfinished unless
/// it is whole. Throws InputError, and changes nothing, if `wanted` is another run.
std::vector<Retry> reopen_run(const RunFolder& folder, const RunRecord& wanted);

/// Writes the summary, benchmark.json and the report, and then the manifest, which also lists the
/// `omitted` tensors.
void finish_run(const RunFolder& folder, const std::vector<ManifestEntry>& omitted = {});

}  // namespace kernelproof
