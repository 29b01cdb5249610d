#include <memory>

#include "analysis/history/history.hpp"
#include "analysis/views/views.hpp"
#include "cli/judging.hpp"

namespace kernelproof {
namespace {

struct HistoryOptions {
  std::vector<std::string> runs;
  std::string only;
  bool check = false;
  Judging judging;
};

Severity history(const Program& program, HistoryOptions& options) {
  Judging& judging = options.judging;
  prepare_judging(program, judging, options.runs);
  const History found = read_history(options.runs, judging.metric, judging.options, options.only);
  write_junit(judging, "history", test_rows(found), findings_of(found, true));
  return deliver(program, findings_of(found, options.check),
                 history_view(found, !options.only.empty()),
                 program.json ? history_json(found) : Json());
}

}  // namespace

Command history_command() {
  const auto options = std::make_shared<HistoryOptions>();
  const std::vector<Option> own = {
      required({"RUN", "PATH", "Runs, review bundles, flat folders or other tools' result files",
                &options->runs}),
      {"--check", "", "Exit 1 if the newest run has a failure, or a slowdown lasts unaccepted",
       &options->check},
      {"--only", "TEXT", "Show only the benchmarks with this in their name, run by run",
       &options->only},
      junit_option(options->judging)};
  return {"history",
          "Say what is failing or has slowed down for good, over many runs",
          {"history nightly/* --check --policy policy.toml",
           "history nightly/* --only fused_graph --metric host_single_us"},
          own + metric_options(options->judging),
          [options](const Program& program) { return history(program, *options); }};
}

}  // namespace kernelproof
