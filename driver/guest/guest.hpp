// What a host language needs in order to declare a workload, and to reach a GPU's memory.
#pragma once

#include <kernelproof/benchmark.hpp>

#include "bench/protocol/guest.hpp"
#include "reference/judge/oracle.hpp"

namespace kernelproof {

/// Of a Benchmark that may have neither sizes nor axes.
Workload guest_workload(const Benchmark& benchmark, const Oracle& oracle);

/// For "cuda:0". It stays open, and nothing is timed on it. Throws ResourceError.
Device& device_for_transfers(const std::string& label);

}  // namespace kernelproof
