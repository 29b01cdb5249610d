// What makes a case's times less than they seem, in sentences without full stops.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summary.hpp"

namespace kernelproof {

/// Noise, times that are too fast to believe, rounds that were cut short, each kind of throttling,
/// and clocks that moved by over 5%.
std::vector<std::string> case_warnings(const CaseSummary& summary, const Settings& settings);

}  // namespace kernelproof
