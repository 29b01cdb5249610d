// The softmax variants for the CPU.
#pragma once

#include <vector>

#include <kernelproof/cpu.hpp>

namespace kernelproof::softmax {

/// staged, fused and onednn.
std::vector<Variant> cpu_row_variants();
/// separate, phased and dag.
std::vector<Variant> cpu_dag_variants();

/// oneDNN's softmax. Throws Unavailable without the library, and for rows of unequal length.
CpuLaunch prepare_onednn(Setup& setup);

/// Writing past the cache saves reading the output first, except on the Skylake family of servers,
/// whose cores do it more slowly than they write through the cache.
inline bool should_write_past_cache(const Setup& setup) {
#if defined(__x86_64__)
  if (__builtin_cpu_is("skylake-avx512") || __builtin_cpu_is("cascadelake") ||
      __builtin_cpu_is("cooperlake")) {
    return false;
  }
#endif
  return setup.cache_bytes() > 0 && setup.spec().bytes >= setup.cache_bytes();
}

}  // namespace kernelproof::softmax
