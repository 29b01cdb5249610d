#include <memory>

#include "cli/judging.hpp"

namespace kernelproof {
namespace {

struct CompareArguments {
  std::vector<std::string> pair;
  std::vector<std::string> base;
  std::vector<std::string> now;
  Judging judging;
};

Severity compare(const Program& program, CompareArguments& arguments) {
  Judging& judging = arguments.judging;
  prepare_judging(program, judging, arguments.pair + arguments.base + arguments.now);
  if (arguments.pair.size() == 2 && arguments.base.empty() && arguments.now.empty()) {
    arguments.base = {arguments.pair[0]};
    arguments.now = {arguments.pair[1]};
  } else if (!arguments.pair.empty() || arguments.base.empty() || arguments.now.empty()) {
    throw InputError("compare takes BASE NEW, or --base PATH... --new PATH...");
  }
  return report_changes(
      program, judging,
      compare_paths(arguments.base, arguments.now, judging.metric, judging.options));
}

}  // namespace

Command compare_command() {
  const auto arguments = std::make_shared<CompareArguments>();
  const std::vector<Option> options = {
      {"BASE_AND_NEW", "PATH",
       "Two runs, review bundles, flat folders, profiles or other tools' result files",
       &arguments->pair},
      as_list({"--base", "PATH", "Several runs of the base; each one's median is a sample",
               &arguments->base}),
      as_list({"--new", "PATH", "Several runs of the new code", &arguments->now})};
  return {"compare",
          "Say which benchmarks have slowed down, and exit 1 if any has",
          {"compare results/main results/branch", "compare --base main-* --new branch-* --markdown",
           "compare old.json new.json --metric cpu_time"},
          options + judging_options(arguments->judging),
          [arguments](const Program& program) { return compare(program, *arguments); }};
}

}  // namespace kernelproof
