#include <memory>

#include "cli/judging.hpp"
#include "cli/text/terminal.hpp"
#include "driver/ab/ab.hpp"

namespace kernelproof {
namespace {

constexpr int max_pairs = 10'000;

struct AbOptions {
  AbRequest request;
  Judging judging;
};

Severity ab(const Program& program, AbOptions& options) {
  prepare_judging(program, options.judging,
                  {options.request.binaries[0], options.request.binaries[1]});
  options.request.metric = options.judging.metric;
  options.request.judging = options.judging.options;
  const ProgressBar bar;
  const Changes changes = run_ab(
      options.request, [&](const std::string& run, double fraction) { bar.update(run, fraction); });
  bar.clear();
  return report_changes(program, options.judging, changes);
}

}  // namespace

Command ab_command() {
  const auto options = std::make_shared<AbOptions>();
  const std::vector<Option> own = {
      required({"OLD_BINARY", "FILE",
                "A kernelproof or Google Benchmark program, or a Python script, from the base",
                &options->request.binaries[0]}),
      required({"NEW_BINARY", "FILE", "The same, built from the new code",
                &options->request.binaries[1]}),
      {"RUN_OPTIONS", "WORD", "After `--`: options for each `run`, or for Google Benchmark",
       &options->request.run_options},
      {"--pairs", "N", "Make exactly this many pairs of runs (default: until all is decided)",
       &options->request.pairs, from_one_to(max_pairs)},
      {"--max-time", "SECONDS",
       "Stop then, though not below 6 pairs (default: 27, and not below 8 pairs)",
       &options->request.max_time_s, positive},
      {"--timeout", "SECONDS",
       "Call it a hang if a Google Benchmark program takes this long for one benchmark (default: "
       "60)",
       &options->request.timeout_s, positive},
      {"--out", "DIR", "Keep the runs in this new folder", &options->request.out}};
  return {"ab",
          "Run two binaries in turns, and judge the pairs",
          {"ab old/kernelproof new/kernelproof",
           "ab old/mine new/mine --pairs 20 --markdown -- --case axpy-4096"},
          own + judging_options(options->judging),
          [options](const Program& program) { return ab(program, *options); }};
}

}  // namespace kernelproof
