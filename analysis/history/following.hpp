// A benchmark is followed in three ways: by its median, by its paired ratio to a partner, which the
// machine's drift does not move, and by how far its p90 lies above its median.
#pragma once

#include "analysis/history/history.hpp"
#include "analysis/history/shifts.hpp"

namespace kernelproof {

/// Those beyond the ratio `limit` that the machine does not explain, in the order in which they
/// began. Each way is tested at `level`.
std::vector<HistoryShift> shifts_of(const BenchmarkHistory& benchmark, double limit, double level);

}  // namespace kernelproof
