#include <algorithm>
#include <memory>

#include "cli/text/comparing.hpp"
#include "store/flat/flat_layout.hpp"

namespace kernelproof {
namespace {

struct CompareArguments {
  std::vector<std::string> pair;
  std::vector<std::string> base;
  std::vector<std::string> now;
  Judging judging;
};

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

int compare(const Program& program, CompareArguments& arguments) {
  const Judging& judging = arguments.judging;
  check_judging(program, judging);
  if (arguments.pair.size() == 2 && arguments.base.empty() && arguments.now.empty()) {
    arguments.base = {arguments.pair[0]};
    arguments.now = {arguments.pair[1]};
  } else if (!arguments.pair.empty() || arguments.base.empty() || arguments.now.empty()) {
    throw InputError("compare takes BASE NEW, or --base PATH... --new PATH...");
  }
  const std::vector<std::string> all = arguments.base + arguments.now;
  const std::string metric = common_metric(all, judging.metric);
  const auto read_side = [&](const std::vector<std::string>& paths) {
    std::vector<Timings> runs;
    runs.reserve(paths.size());
    for (const std::string& path : paths) runs.push_back(read_timings(path, metric));
    return runs;
  };
  std::vector<Timings> base = read_side(arguments.base);
  std::vector<Timings> now = read_side(arguments.now);
  if (std::ranges::all_of(all, [](const Path& path) {
        return is_directory(path) && classify_folder(path) == FolderKind::flat_case;
      })) {
    name_alike(base, now);
  }
  return report_changes(program, judging, compare_timings(base, now, judging.options));
}

}  // namespace

Command compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  constexpr auto list = Option::Use::list;
  const std::vector<Option> options = {
      {"BASE_AND_NEW", "PATH", "Two runs, review bundles, flat folders or Google Benchmark files",
       append_to(arguments->pair), list},
      {"--base", "PATH", "Several runs of the base; each one's median is a sample",
       append_to(arguments->base), list},
      {"--new", "PATH", "Several runs of the new code", append_to(arguments->now), list}};
  return {"compare",
          "Say which benchmarks have slowed down, and exit 1 if any has",
          {"compare results/main results/branch", "compare --base main-* --new branch-* --markdown",
           "compare old.json new.json --metric cpu_time"},
          options + judging_options(arguments->judging),
          [arguments](const Program& program) { return compare(program, *arguments); }};
}

}  // namespace kernelproof
