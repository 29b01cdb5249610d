// A workload whose variants fork, rightly and wrongly. It runs on the host model and on a real GPU.
#pragma once

#include <kernelproof/benchmark.hpp>

namespace kernelproof::test {

/// y = 2(x + 1) + 3(x + 1).
Workload branching_workload();

}  // namespace kernelproof::test
