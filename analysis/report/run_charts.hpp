// The report's charts of one case, and across a run's cases.
#pragma once

#include "analysis/report/charts.hpp"
#include "analysis/summary/summary.hpp"

namespace kernelproof::html {

Html case_charts(const CaseSummary& summary, const CaseTraces& traces);
/// For each workload, time and throughput against each axis that has several values.
Html sweep_sections(const StoredRun& run);

}  // namespace kernelproof::html
