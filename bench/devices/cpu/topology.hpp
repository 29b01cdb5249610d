// The CPUs that this process may use.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kernelproof {

struct CpuTopology {
  std::string name;
  std::vector<int> cpus;  ///< One per physical core first, then their siblings.
  int cores = 0;
  std::int64_t cache_bytes = 0;  ///< All last-level caches of those CPUs; 0 if unknown.
};

CpuTopology read_cpu_topology();

/// Restricts the calling thread to these CPUs. Returns whether the system allowed it.
bool pin_thread(const std::vector<int>& cpus);
/// Lets threads that are started later use these CPUs, whatever their creator is pinned to.
void set_default_thread_cpus(const std::vector<int>& cpus);
/// With OMP_PROC_BIND set, OpenMP pins the main thread at start-up, and a child process would
/// inherit that one CPU. This gives the thread all of its CPUs back.
void undo_openmp_binding();

}  // namespace kernelproof
