// The flat layout, which holds softmax alone: writing it, and checking it whoever wrote it.
#pragma once

#include <string>
#include <vector>

#include "store/run/run_folder.hpp"

namespace kernelproof {

class Audit;

/// One softmax output of the flat layout, against float64.
struct OutputErrors {
  std::string file;
  double max_error = 0;
  double max_row_sum_error = 0;
};

void audit_flat(Audit& audit);

/// Writes the softmax cases of a run or a review bundle into `out`, which must exist. Returns a
/// sentence for each way in which a case is left out or departs from the usual layout.
std::vector<std::string> write_flat_bundle(const RunFolder& folder, const StoredRun& run,
                                           const Path& out);

/// The `timings` of analysis.json.
Json flat_timings_json(const CaseRecord& record);

}  // namespace kernelproof
