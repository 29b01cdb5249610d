#include <memory>

#include "analysis/report/report.hpp"
#include "cli/judging.hpp"
#include "core/text/text.hpp"
#include "store/run/output_guard.hpp"

namespace kernelproof {
namespace {

struct ReportOptions {
  std::vector<std::string> runs;
  std::string against;
  std::string out;
  Judging judging;
};

// Only an earlier report is replaced.
void require_free(const ReportOptions& options) {
  const Path out = options.out;
  require_free_output("--out", out,
                      options.runs + std::vector{options.against, options.judging.policy});
  if (is_there(out) && out.extension() != ".html" && out.extension() != ".htm") {
    throw OutputError(fmt::format("{} exists and is no .html file; name another", out.string()));
  }
}

Severity report(const Program& program, ReportOptions& options) {
  require_free(options);
  prepare_judging(program, options.judging, {});
  const Report made =
      make_report({options.runs, options.against, options.judging.metric, options.judging.options});
  write_file(options.out, made.html);
  return deliver(
      program, made.findings,
      Document()
          .paragraph(made.verdict)
          .verbatim(
              fmt::format("wrote {}, {}", printable(options.out), bytes_text(made.html.size()))),
      Json::Object{{"out", options.out}, {"bytes", made.html.size()}, {"verdict", made.verdict}});
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  const std::vector<Option> own = {
      required({"RUN", "DIR", "Runs, review bundles, flat folders or other tools' result files",
                &options->runs}),
      {"--against", "BASE", "Compare the latest run with this one", &options->against},
      required({"--out", "FILE.html", "The page to write", &options->out}),
      {"--force", "", "Compare across devices or settings, or simulated runs",
       &options->judging.options.force}};
  return {"report",
          "Write one HTML page on several runs, or on a run against a base",
          {"report nightly/* --out nightly.html",
           "report results/branch --against results/main --out change.html"},
          own + metric_options(options->judging),
          [options](const Program& program) { return report(program, *options); }};
}

}  // namespace kernelproof
