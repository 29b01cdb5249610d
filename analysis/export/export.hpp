// A run in the forms that other people's tools read.
#pragma once

#include <string>
#include <vector>

#include "store/run/run_folder.hpp"

namespace kernelproof {

/// Writes the softmax cases of a run or a review bundle into `out`, which must exist. Returns a
/// sentence for each way in which a case is left out or departs from the usual layout.
std::vector<std::string> write_flat_bundle(const RunFolder& folder, const StoredRun& run,
                                           const Path& out);

/// A row for each round of each twin that passed, and of each baseline and step.
std::string samples_csv(const StoredRun& run);

}  // namespace kernelproof
