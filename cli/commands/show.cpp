#include <memory>

#include "cli/text/run_text.hpp"
#include "store/flat/flat_run.hpp"

namespace kernelproof {

Command show_command() {
  const auto folder = std::make_shared<std::string>();
  return {"show",
          "Print a stored run, computed anew from its samples",
          {"show results/cold", "show results/cold --json"},
          {required({"RUN", "DIR", "A run, a review bundle or the flat layout", folder.get()})},
          [folder](const Program& program) {
            return print_run(program, read_any_run(*folder), *folder);
          }};
}

}  // namespace kernelproof
