// A case's figures as one table and a few verdicts, for the terminal and the report alike.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summary.hpp"

namespace kernelproof {

struct CaseRow {
  std::string name;
  std::optional<Status> status;    ///< Empty for the copy.
  std::vector<std::string> cells;  ///< Empty if it was not timed.
};

/// A row for each variant, with its twins side by side, and one for the copy.
struct CaseTable {
  std::vector<std::string> titles;  ///< Of the cells.
  std::vector<CaseRow> rows;
  std::string footnote;
};
CaseTable case_table(const CaseSummary& summary);
/// What case_table gives for the Google Benchmark functions: a row for each, in its own unit.
CaseTable function_table(const CaseSummary& summary);
/// The device's time in each way that it was taken. It has no rows unless one is cold or CUPTI's.
CaseTable ways_table(const CaseSummary& summary);

/// The variant that the others are compared with; empty if there is none.
std::string base_variant(const CaseSummary& summary);
/// "1.25x", marked if it is within the noise.
std::string ratio_cell(const std::optional<Comparison>& comparison);

/// What the columns mean.
inline constexpr const char* case_table_legend =
    "stream and graph are p10/median/p90 on the host, device is the median on the device, and "
    "\u2248 marks a ratio that is within the noise";

/// A sentence on each variant's configurations, on the fastest variant, and on each technique.
std::vector<std::string> verdict_sentences(const CaseSummary& summary);

}  // namespace kernelproof
