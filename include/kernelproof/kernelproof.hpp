// The library's entry point, and all that a CPU workload needs.
#pragma once

#include <vector>

#include <kernelproof/benchmark.hpp>
#include <kernelproof/cpu.hpp>
#include <kernelproof/random.hpp>
#include <kernelproof/softmax.hpp>

namespace kernelproof {

/// Runs the whole command line over `workloads` and returns the exit code.
///
/// Each case runs in a fresh execution of the same program with the same arguments, which reaches
/// this call again. So open no device and print nothing before it.
int run_main(int argc, const char* const* argv, const std::vector<Workload>& workloads);

}  // namespace kernelproof
