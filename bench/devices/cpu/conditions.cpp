#include "bench/devices/cpu/conditions.hpp"

#include "core/system/clock.hpp"
#include "store/run/records.hpp"

namespace kernelproof {
namespace {

// Its chains are independent, so it fills the core, and a neighbour on the same one slows it. It is
// aligned and unrolled, so that it takes as long in every build.
[[gnu::aligned(64), gnu::noinline]] void fixed_arithmetic(const Worker& /*worker*/) {
  std::uint64_t a = 1;
  std::uint64_t b = 2;
  std::uint64_t c = 3;
  std::uint64_t d = 4;
#pragma GCC unroll 8
  for (std::uint64_t i = 0; i < 16'000; ++i) {
    a = (a + i) ^ 5;
    b = (b + i) ^ 6;
    c = (c + i) ^ 7;
    d = (d + i) ^ 8;
    asm volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
  }
}

}  // namespace

std::map<std::string, double> cpu_conditions(WorkerPool& pool, bool with_barrier) {
  const auto time_us = [&](int count, const CpuKernel& kernel) {
    BusySpan busy;
    pool.run(std::vector(count, CpuNode{pool.size(), kernel}), &busy);
    return interval_us(busy.start_ns, busy.end_ns) / count;
  };
  std::map<std::string, double> conditions;
  if (with_barrier) conditions[condition::barrier] = time_us(32, [](const Worker&) {});
  conditions[condition::arithmetic] = time_us(1, fixed_arithmetic);
  return conditions;
}

}  // namespace kernelproof
