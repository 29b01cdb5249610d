#include "analysis/compare/formats/align.hpp"

#include <algorithm>
#include <set>

namespace kernelproof {

void FirstNames::give_to(Timings& source) {
  std::set<std::string> taken;
  for (const Timing& timing : source.benchmarks) {
    if (names_.contains(timing.identity)) taken.insert(names_.at(timing.identity));
  }
  for (Timing& timing : source.benchmarks) {
    if (timing.identity.empty()) continue;
    const std::string& own = taken.contains(timing.name) ? timing.identity : timing.name;
    timing.name = names_.try_emplace(timing.identity, own).first->second;
  }
}

void align_sides(std::vector<Timings>& base, std::vector<Timings>& now) {
  FirstNames names;
  std::vector<Timing*> summarized;
  std::set<std::string> with_means;
  for (auto* side : {&base, &now}) {
    for (Timings& source : *side) {
      names.give_to(source);
      for (Timing& timing : source.benchmarks) {
        if (timing.moments) summarized.push_back(&timing);
        if (timing.moments && !timing.moments->has_median()) with_means.insert(timing.name);
      }
    }
  }
  for (Timing* timing : summarized) {
    if (timing->moments && with_means.contains(timing->name)) timing->moments->median_us = NAN;
  }
}

bool may_need_aligning(const Timings& source) {
  return std::ranges::any_of(source.benchmarks, [](const Timing& timing) {
    return timing.moments || !timing.identity.empty();
  });
}

}  // namespace kernelproof
