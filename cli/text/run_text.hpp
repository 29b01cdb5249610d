// A stored run as text.
#pragma once

#include <string>

#include "analysis/summary/proof.hpp"
#include "cli/command.hpp"

namespace kernelproof {

/// What was proved and what was not, after a warning if any file has changed.
std::string proof_text(const StoredRun& run);
std::string statement_text(const ProofStatement& statement);

/// The three parts, which `run` prints as they become known.
std::string header_text(const RunRecord& record);
std::string case_text(const CaseRecord& record, const RunRecord& run);
std::string footer_text(const StoredRun& run, const Path& folder);

std::string run_text(const StoredRun& run, const Path& folder);
/// The whole of it, as text or JSON. Returns the exit code.
int print_run(const Program& program, const StoredRun& run, const Path& folder);

/// summary.json, and where the run is, its digest and its missing cases.
Json run_document(const StoredRun& run, const Path& folder);
/// 1 if any case failed or ended in an error.
int run_exit_code(const StoredRun& run);

}  // namespace kernelproof
