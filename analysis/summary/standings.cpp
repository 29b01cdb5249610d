#include "analysis/summary/standings.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace kernelproof {
namespace {

// The timed twins of one mode, the fastest first.
std::vector<const TwinRecord*> ranked(const CaseSummary& summary, Mode mode,
                                      const std::string& family) {
  std::multimap<double, const TwinRecord*> by_time;
  for (const TwinRecord& twin : summary.record->twins) {
    if (twin.mode != mode || twin.family() != family) continue;
    const TimingSummary* timing = find_named(summary.twins, twin.name);
    if (timing != nullptr && !std::isnan(timing->median(metric::device_single)))
      by_time.emplace(timing->median(metric::device_single), &twin);
  }
  std::vector<const TwinRecord*> twins;
  for (const auto& [median, twin] : by_time) twins.push_back(twin);
  return twins;
}

}  // namespace

Mode compared_mode(const CaseSummary& summary) {
  const bool all_graphs = std::ranges::all_of(summary.twins, [&](const TimingSummary& timing) {
    const std::string& variant = find_named(summary.record->twins, timing.name)->variant;
    return find_named(summary.twins, twin_name(variant, Mode::graph)) != nullptr;
  });
  return all_graphs ? Mode::graph : Mode::stream;
}

std::vector<Standing> standings(const CaseSummary& summary) {
  const Mode mode = compared_mode(summary);
  std::vector<Standing> all;
  std::set<std::string> families;
  for (const TwinRecord& member : summary.record->twins) {
    if (!families.insert(member.family()).second) continue;
    const std::vector<const TwinRecord*> twins = ranked(summary, mode, member.family());
    if (twins.empty()) continue;
    Standing& standing = all.emplace_back(Standing{twins[0], {}});
    for (const TwinRecord* twin : twins) {
      const auto gain = compare_twins(*summary.record, Question::versus, twin->name, *twins[0]);
      if (gain && gain->verdict != Verdict::faster) standing.tied.push_back(twin);
    }
  }
  return all;
}

const TwinRecord* counterpart(const CaseSummary& summary, const std::string& base,
                              const TwinRecord& candidate) {
  if (const TwinRecord* named = find_named(summary.record->twins, twin_name(base, candidate.mode)))
    return named;
  if (candidate.family() == base) return nullptr;
  for (const TwinRecord* twin : ranked(summary, candidate.mode, base)) {
    const auto is_alike = [&](const auto& axis) {
      const auto own = candidate.axes.find(axis.first);
      return own == candidate.axes.end() || own->second == axis.second;
    };
    if (std::ranges::all_of(twin->axes, is_alike)) return twin;
  }
  return nullptr;
}

std::optional<Comparison> compare_with_base(const CaseSummary& summary, Question question,
                                            const std::string& base, const TwinRecord& candidate) {
  const TwinRecord* twin = counterpart(summary, base, candidate);
  if (twin == nullptr) return std::nullopt;
  return compare_twins(*summary.record, question, twin->name, candidate);
}

std::string base_variant(const CaseSummary& summary) {
  if (std::ranges::count(summary.comparisons, Question::versus, &Comparison::question) > 0)
    return summary.versus;
  const auto found =
      std::ranges::find(summary.comparisons, Question::technique, &Comparison::question);
  return found != summary.comparisons.end() ? found->candidate->improves_on : "";
}

std::string usual_base(const std::vector<TwinRecord>& twins) {
  const auto vendor = std::ranges::find_if(twins, &TwinRecord::vendor);
  if (vendor != twins.end()) return vendor->family();
  const bool plain =
      std::ranges::all_of(twins, [](auto& twin) { return twin.improves_on.empty(); });
  return plain && !twins.empty() ? twins[0].family() : "";
}

}  // namespace kernelproof
