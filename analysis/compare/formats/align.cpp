#include "analysis/compare/formats/align.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace kernelproof {

void FirstNames::give_to(Timings& source) {
  std::set<std::string> taken;
  std::vector<Timing*> moved;
  for (Timing& timing : source.benchmarks) {
    if (timing.identity.empty()) continue;
    const bool is_known = std::ranges::count(names_[timing.identity], timing.name) > 0;
    is_known ? void(taken.insert(timing.name)) : moved.push_back(&timing);
  }
  std::vector<Timing*> added;
  for (Timing* timing : moved) {
    const std::vector<std::string>& known = names_[timing->identity];
    const auto free =
        std::ranges::find_if(known, [&](auto& name) { return !taken.contains(name); });
    free != known.end() ? void(taken.insert(timing->name = *free)) : added.push_back(timing);
  }
  for (Timing* timing : added) {
    for (int use = 1; !taken.insert(timing->name).second; ++use)
      timing->name = timing->identity + (use > 1 ? " #" + std::to_string(use) : "");
    names_[timing->identity].push_back(timing->name);
  }
}

void reduce_to_mean(Timing& timing) {
  if (const std::vector<double> samples = std::exchange(timing.samples_us, {}); !samples.empty())
    timing.moments = {mean_of(samples), deviation_of(samples), std::ssize(samples)};
  if (timing.moments) timing.moments->median_us = NAN;
}

void align_sides(std::vector<Timings>& base, std::vector<Timings>& now) {
  FirstNames names;
  std::vector<Timing*> all;
  std::set<std::string> with_means;
  for (auto* side : {&base, &now}) {
    for (Timings& source : *side) {
      names.give_to(source);
      for (Timing& timing : source.benchmarks) {
        all.push_back(&timing);
        if (timing.moments && !timing.moments->has_median()) with_means.insert(timing.name);
      }
    }
  }
  for (Timing* timing : all) {
    if (with_means.contains(timing->name)) reduce_to_mean(*timing);
  }
}

bool may_need_aligning(const Timings& source) {
  return std::ranges::any_of(source.benchmarks, [](const Timing& timing) {
    return timing.moments || !timing.identity.empty();
  });
}

}  // namespace kernelproof
