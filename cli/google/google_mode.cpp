#include "cli/command.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "analysis/views/views.hpp"
#include "cli/google/flags.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/text.hpp"
#include "driver/plan/plan.hpp"
#include "driver/run.hpp"

namespace kernelproof {
namespace {

// All that Google Benchmark's formats have no place for.
void tell_of_proof(const Program& program, const FinishedRun& run) {
  for (const RunFinding& each : run.findings.all()) {
    if (each.kind != finding::weak_proof.name && each.severity < Severity::error)
      complain(program, finding_text(each));
  }
  print_error(as_text(proof_view(run.stored)));
}

}  // namespace

bool asks_for_google_mode(const Program& program, const std::vector<std::string>& arguments) {
  return arguments.empty() ? std::ranges::any_of(program.workloads, holds_functions)
                           : arguments[0].starts_with("--benchmark_");
}

Severity run_google_mode(const Program& program, const std::vector<std::string>& arguments) {
  const GoogleFlags flags = parse_google_flags(arguments);
  GoogleSelection selection = select_benchmarks(program.workloads, flags.request);
  if (flags.list_tests) {
    print(fmt::format("{}\n", fmt::join(selection.names, "\n")));
    return conclude(program, Findings());
  }
  if (!flags.ignored.empty()) complain(program, "ignoring " + list_text(flags.ignored));
  // A script that names a file wants nothing else left behind.
  const bool keeps_run = flags.out.empty() && access(".", W_OK) == 0;
  const TemporaryFolder scratch;
  if (!keeps_run) selection.options.out = scratch.root() / "run";
  std::ofstream file;
  if (!flags.out.empty()) file.open(flags.out, std::ios::app);  // To fail early, and lose nothing.
  const auto require_file = [&] {
    if (!file)
      throw OutputError(fmt::format("--benchmark_out {}: {}", flags.out, system_error_text()));
  };
  require_file();

  const ProgressBar bar;
  selection.options.on_progress = [&](const std::string& name, double fraction) {
    bar.update(name, fraction);
  };
  const FinishedRun run = perform_run(program.workloads, selection.options);
  bar.clear();
  const std::vector<GoogleRow> rows =
      google_rows(run.stored, selection.names, flags.request.repetitions);
  add_google_context(flags.context);
  const GoogleText shown = google_text(rows, flags.display);
  print_error(shown.context);
  print(shown.results);
  if (!flags.out.empty()) {
    const GoogleText kept = google_text(rows, flags.file);
    file = std::ofstream(flags.out);
    file << kept.context << kept.results << std::flush;
    require_file();
  }
  tell_of_proof(program, run);
  if (keeps_run) print_error(fmt::format("run        {}\n", printable(run.folder.string())));
  return conclude(program, run.findings);
}

}  // namespace kernelproof
