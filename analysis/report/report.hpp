// The HTML report: one file, with nothing to fetch.
#pragma once

#include <string>
#include <vector>

#include "analysis/compare/compare.hpp"
#include "analysis/outcome/findings.hpp"

namespace kernelproof {

struct ReportRequest {
  std::vector<std::string> runs;
  std::string against;  ///< The base of the latest run; may be empty.
  std::string metric;
  CompareOptions options;
};

struct Report {
  std::string verdict;
  std::string html;
  Findings findings;  ///< Only on the files that it read: what the runs say is on the page.
};

/// Shows each case as the latest run that has it found it. A report on one run names no path, so
/// that it can be stored in that run. Throws InputError.
Report make_report(const ReportRequest& request);

}  // namespace kernelproof
