#include <memory>

#include "analysis/views/views.hpp"
#include "cli/command.hpp"
#include "store/flat/flat_run.hpp"

namespace kernelproof {

Command show_command() {
  const auto folder = std::make_shared<std::string>();
  return {"show",
          "Print a stored run, computed anew from its samples",
          {"show results/cold", "show results/cold --json"},
          {required({"RUN", "DIR", "A run, a review bundle or the flat layout", folder.get()})},
          [folder](const Program& program) {
            const StoredRun run = read_any_run(*folder);
            return deliver(program, findings_of(run), run_view(run, *folder),
                           run_json(run, *folder));
          }};
}

}  // namespace kernelproof
