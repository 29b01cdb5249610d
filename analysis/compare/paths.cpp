// Reads the two sides of a comparison.
#include <algorithm>

#include "analysis/compare/compare.hpp"
#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"
#include "store/flat/flat_layout.hpp"

namespace kernelproof {
namespace {

FileType type_at(const Path& path) {
  static constexpr FileType folder{.content = Content::run, .name = "a folder"};
  std::error_code ignored;
  if (is_directory(path, ignored)) return folder;
  return with_context(path.string(), [&] { return identify(path); });
}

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
  if (std::ranges::any_of(all, [](const Path& path) { return type_at(path).is_profile(); })) {
    for (const std::string& path : all) {
      const FileType type = type_at(path);
      if (type.content != Content::run && type.format != FileFormat::results_json &&
          type.format != FileFormat::google_benchmark_csv)
        continue;
      throw InputError(
          fmt::format("{} is {}, and a profile is compared only with another", path, type.name));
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
