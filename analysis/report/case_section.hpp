// The report's section on one case.
#pragma once

#include "analysis/report/html.hpp"
#include "analysis/summary/summary.hpp"

namespace kernelproof::html {

Html status_word(const CaseRecord& record);
/// All but the heading.
Html case_section(const CaseSummary& summary, const CaseTraces& traces);

}  // namespace kernelproof::html
