// What the clocks and throttle reasons of a case's rounds say about its times.
#pragma once

#include <string>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

/// A sentence for each kind of throttling, and for each clock that moved by more than 5%.
std::vector<std::string> condition_warnings(const std::vector<Series>& conditions);

}  // namespace kernelproof
