// A stored run as text.
#pragma once

#include <string>

#include "analysis/summary.hpp"
#include "cli/command.hpp"

namespace kernelproof {

/// "Intel Xeon, 2 threads, AVX3", marked if it is simulated.
std::string device_text(const DeviceInfo& device);

/// The three parts, which `run` prints as they become known.
std::string header_text(const RunRecord& record);
std::string case_text(const CaseRecord& record, const Settings& settings);
std::string footer_text(const StoredRun& run, const Path& folder);

/// Whether graph replay and each technique paid, in sentences.
std::vector<std::string> verdict_sentences(const CaseSummary& summary);

/// summary.json, and where the run is, its digest and its missing cases.
Json run_document(const StoredRun& run, const Path& folder);
/// 1 if any case failed or ended in an error.
int run_exit_code(const StoredRun& run);

}  // namespace kernelproof
