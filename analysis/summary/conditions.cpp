#include "analysis/summary/conditions.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr double steady_clock_ratio = 1.05;

// NVML's other bits, such as the one for an idle GPU, slow no running kernel.
constexpr std::array<std::pair<std::uint64_t, const char*>, 4> throttle_causes = {
    {{0x4, "its power cap"},
     {0x8, "a hardware slowdown"},
     {0x60, "heat"},
     {0x80, "a power brake"}}};

std::vector<double> readings(const std::vector<Series>& conditions, const char* name) {
  const Series* series = find_named(conditions, name);
  std::vector<double> values = series != nullptr ? series->values : std::vector<double>{};
  std::erase_if(values, [](double value) { return !(value >= 0 && value < 0x1p63); });
  return values;
}

}  // namespace

std::vector<std::string> condition_warnings(const std::vector<Series>& conditions) {
  std::vector<std::string> warnings;
  const std::vector<double> reasons = readings(conditions, condition::throttle_reasons);
  for (const auto& cause : throttle_causes) {
    const auto rounds = std::ranges::count_if(reasons, [&](double bits) {
      return (static_cast<std::uint64_t>(bits) & cause.first) != 0;
    });
    if (rounds == 0) continue;
    warnings.push_back(fmt::format("the GPU was throttled by {} in {} of {} rounds", cause.second,
                                   rounds, reasons.size()));
  }
  for (const auto& [name, label] :
       {std::pair{condition::sm_clock, "SM"}, std::pair{condition::memory_clock, "memory"}}) {
    const std::vector<double> clocks = readings(conditions, name);
    if (clocks.empty()) continue;
    const auto [low, high] = std::ranges::minmax(clocks);
    if (high <= low * steady_clock_ratio) continue;
    warnings.push_back(
        fmt::format("the {} clock moved between {:.0f} and {:.0f} MHz", label, low, high));
  }
  return warnings;
}

}  // namespace kernelproof
