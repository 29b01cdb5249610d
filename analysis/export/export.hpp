// A run in the forms that other people's tools read.
#pragma once

#include <string>
#include <vector>

#include "store/run/run_folder.hpp"

namespace kernelproof {

struct Exported {
  std::string digest;
  int files = 0;
  std::int64_t bytes = 0;
  int omitted_files = 0;
  std::int64_t omitted_bytes = 0;
  std::vector<std::string> remarks;
  std::vector<std::string> damage;  ///< If there is any, nothing was written.
};

/// `to` is "review", "flat" or "csv".
Exported export_run(const RunFolder& folder, const std::string& to, const Path& out);

/// The titles, and then a row for each round of each twin that passed, and of each baseline and
/// step. A cell that does not apply is null or NaN. `with_status` adds the columns `status` and
/// `reason`, and a row for each twin that failed and each variant that could not run.
void list_samples(const StoredRun& run, bool with_status,
                  const std::function<void(const Json::Array&)>& on_row);
std::string samples_csv(const StoredRun& run);

}  // namespace kernelproof
