// What a host language needs in order to declare a workload, and to reach a GPU's memory.
#pragma once

#include <kernelproof/benchmark.hpp>

#include "bench/protocol/guest.hpp"
#include "reference/judge/oracle.hpp"

namespace kernelproof {

/// A Benchmark whose inputs are all made by one call, and which may have neither sizes nor axes.
Workload guest_workload(
    const Benchmark& benchmark, const Oracle& oracle,
    std::function<void(const Case&, std::uint64_t seed, int fixture, Tensors& inputs)> fill);

/// For "cuda:0". It stays open, and nothing is timed on it. Throws ResourceError.
Device& device_for_transfers(const std::string& label);

}  // namespace kernelproof
