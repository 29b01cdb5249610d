// The table across a run's cases, in pieces that line up.
#pragma once

#include <string>

#include "analysis/summary/overview.hpp"

namespace kernelproof {

/// Both are empty if the overview is.
std::string overview_head(const Overview& overview);
std::string overview_rows(const Overview& overview, const CaseSummary& summary);

}  // namespace kernelproof
