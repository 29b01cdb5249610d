// Reads the two sides of a comparison.
#include <algorithm>

#include "analysis/compare/compare.hpp"
#include "core/text/text.hpp"
#include "store/flat/flat_layout.hpp"
#include "trace/profiles/profile.hpp"

namespace kernelproof {
namespace {

// A bare case is named after its folder, but `old/` and `new/` mean the same case.
void name_alike(std::vector<Timings>& base, std::vector<Timings>& now) {
  std::string name;
  for (auto* side : {&base, &now}) {
    for (Timings& run : *side) {
      for (Timing& timing : run.benchmarks) {
        if (name.empty()) name = timing.name.substr(0, timing.name.find('/'));
        timing.name.replace(0, timing.name.find('/'), name);
      }
    }
  }
}

}  // namespace

Changes compare_paths(const std::vector<std::string>& base, const std::vector<std::string>& now,
                      const std::string& metric, const CompareOptions& options) {
  std::vector<std::string> all = base;
  all.insert(all.end(), now.begin(), now.end());
  if (const auto profiles = std::ranges::count_if(all, is_surely_profile); profiles > 0) {
    if (profiles < std::ssize(all)) {
      throw InputError(fmt::format("{} is no profile, and a profile is compared only with another",
                                   *std::ranges::find_if_not(all, is_surely_profile)));
    }
    if (!metric.empty())
      throw InputError("--metric: profiles are compared by their kernels' times alone");
    return compare_profiles(base, now, options);
  }
  const std::string chosen = common_metric(all, metric);
  const auto read_side = [&](const std::vector<std::string>& paths) {
    std::vector<Timings> runs;
    for (const std::string& path : paths) runs.push_back(read_timings(path, chosen));
    return runs;
  };
  std::vector<Timings> base_runs = read_side(base);
  std::vector<Timings> new_runs = read_side(now);
  if (std::ranges::all_of(all, [](const Path& path) {
        return is_directory(path) && classify_folder(path) == FolderKind::flat_case;
      })) {
    name_alike(base_runs, new_runs);
  }
  return compare_timings(base_runs, new_runs, options);
}

}  // namespace kernelproof
