#include <memory>

#include "cli/run_text.hpp"
#include "cli/terminal.hpp"
#include "store/flat_run.hpp"

namespace kernelproof {
namespace {

int show(const Program& program, const Path& folder) {
  const StoredRun run = read_any_run(folder);
  if (program.json) {
    print(run_document(run, folder).dump());
  } else if (run.flat) {
    print(flat_text(run));
  } else {
    print(header_text(run.record));
    for (const CaseRecord& record : run.cases) print(case_text(record, run.record.settings));
    print(footer_text(run, folder));
  }
  return run_exit_code(run);
}

}  // namespace

Command show_command() {
  const auto folder = std::make_shared<std::string>();
  return {"show",
          "Print a stored run, computed anew from its samples",
          {"show results/cold", "show results/cold --json"},
          {{"RUN", "DIR", "A run, a review bundle or the flat layout", set_text(*folder),
            Option::Use::required}},
          [folder](const Program& program) { return show(program, *folder); }};
}

}  // namespace kernelproof
