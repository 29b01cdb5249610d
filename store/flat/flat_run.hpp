// The flat layout's samples, as the records that a run has. Errors are InputError.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "store/flat/flat_layout.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// A line of samples.jsonl.
struct FlatSample {
  std::string variant;  ///< A twin, or `empty_sync`.
  std::int64_t round = 0;
  int order = -1;
  int batch = 0;
  std::map<std::string, double> times_us;
};

/// The folder's own name, however its path is written.
std::string flat_case_name(const Path& case_folder);

/// In the order of their rounds. Empty if the file is.
std::vector<FlatSample> read_flat_samples(const Path& case_folder);
std::string flat_samples_text(const std::vector<FlatSample>& samples);

/// A case with these samples, whose twins have no gate results.
CaseRecord flat_case_record(const std::string& name, const FlatMetadata& metadata,
                            const std::vector<FlatSample>& samples);

/// A run, a review bundle, a flat bundle or a flat case folder. See RunFolder::read for `metric`.
StoredRun read_any_run(const Path& folder, const std::string& metric = "");

/// The parameters of a flat case that its producer has stated, and that decide its size.
std::map<std::string, Parameter> flat_size_parameters(const CaseRecord& record);

}  // namespace kernelproof
