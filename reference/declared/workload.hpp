// From a Benchmark's declarations to a Workload.
#pragma once

#include <kernelproof/benchmark.hpp>

#include "reference/judge/oracle.hpp"

namespace kernelproof {

/// Its `reference` and its `check`.
Oracle oracle_of(const Benchmark& benchmark);

/// The oracle stands for those two.
Workload declared_workload(const Benchmark& benchmark, const Oracle& oracle);

}  // namespace kernelproof
