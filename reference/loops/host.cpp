// The loops on the CPU. Highway compiles this file once per instruction set.
#include <bit>
#include <vector>

#include "reference/loops/loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/loops/host.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include "core/vectors/doubles.hpp"

#define KERNELPROOF_LOOP inline

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {
namespace {

#include "reference/loops/all.hpp"

// Neighbours are often of one binade, and would wait for each other in one table.
constexpr int host_tables = 4;

void add_to_binades(Doubles exact, const double* squares, Binade* tables) {
  for (std::size_t i = 0; i < exact.size(); ++i) {
    Binade& binade =
        tables[(std::bit_cast<std::uint64_t>(exact[i]) << 1 >> 53) * host_tables + i % host_tables];
    binade = {binade.squares + squares[i], binade.count + 1};
  }
}

void find_medians(RowsToSort rows, double least_mask) {
  std::vector<double> sizes;
  std::int64_t i = 0;
  for (double& median : rows.medians) {
    sizes.clear();
    for (const std::int64_t end = i + rows.length; i < end; ++i) {
      const double size = std::abs(rows.exact[i]);
      if (rows.moves[i] > 0 && size < least_mask) sizes.push_back(size);
    }
    const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
    std::ranges::nth_element(sizes, middle);
    median = sizes.empty() ? 0 : *middle;
  }
}

void spread_rows(std::span<double> into, std::int64_t first, std::int64_t length,
                 const double* of_rows) {
  const std::int64_t end = first + std::ssize(into);
  for (std::int64_t row = first / length, at = first; at < end; at = ++row * length)
    std::fill_n(&into[at - first], std::min((row + 1) * length, end) - at, of_rows[row]);
}

template <auto Loop>
struct Directly {
  static constexpr auto call = Loop;
};

}  // namespace

const Loops* vector_loops() {
  static constexpr Loops loops =
      loops_by<Directly>({add_to_binades, host_tables, find_medians, spread_rows});
  return &loops;
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(vector_loops);

const Loops& loops_at(Site site) {
  return site != on_host ? static_cast<const GpuWithLoops*>(site)->loops()
                         : *HWY_DYNAMIC_DISPATCH(vector_loops)();
}

}  // namespace kernelproof
#endif
