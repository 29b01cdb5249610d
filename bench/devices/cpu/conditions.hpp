// How fast the cores are just now. On a shared machine that changes for seconds or days at a time,
// as neighbours come and go and as virtual cores move between dies.
#pragma once

#include <map>
#include <string>

#include "bench/devices/cpu/worker_pool.hpp"

namespace kernelproof {

/// The time of some fixed arithmetic on all workers, and that of a barrier between them.
std::map<std::string, double> cpu_conditions(WorkerPool& pool, bool with_barrier);

}  // namespace kernelproof
