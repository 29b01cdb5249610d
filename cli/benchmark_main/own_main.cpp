// For a program with a main function of its own, such as BENCHMARK_MAIN(). The linker's --wrap
// sends its two calls of Google Benchmark here, and those of the harness too.
#include <algorithm>
#include <cstdlib>

#include <kernelproof/kernelproof.hpp>

#include "cli/command.hpp"
#include "driver/google/google.hpp"
#include "driver/plan/declarations.hpp"

namespace kernelproof {

void real_initialize(int* argc, char** argv,
                     void (*help)()) asm("__real__ZN9benchmark10InitializeEPiPPcPFvvE");
void wrapped_initialize(int* argc, char** argv,
                        void (*help)()) asm("__wrap__ZN9benchmark10InitializeEPiPPcPFvvE");
std::size_t wrapped_run() asm("__wrap__ZN9benchmark22RunSpecifiedBenchmarksEv");

namespace {

std::vector<const char*> our_arguments;

bool is_ours(std::string_view first) {
  return first == "--help" || first == "--version" ||
         std::ranges::any_of(all_commands({}), [&](const Command& command) {
           return command.name.substr(0, command.name.find(' ')) == first;
         });
}

}  // namespace

// Takes our arguments, and leaves the program's own. The harness calls it under its own name.
void wrapped_initialize(int* argc, char** argv, void (*help)()) {
  if (argv == nullptr || *argc < 1 || std::string_view(argv[0]) == google_caller)
    return real_initialize(argc, argv, help);
  const bool takes_all = *argc > 1 && is_ours(argv[1]);
  our_arguments = {argv[0]};
  int left = 1;
  for (char* word : std::span(argv + 1, argv + *argc)) {
    if (takes_all || std::string_view(word).starts_with("--benchmark_")) {
      our_arguments.push_back(word);
    } else {
      argv[left++] = word;
    }
  }
  *argc = left;
}

// A success returns, so that the program can clean up.
std::size_t wrapped_run() {
  const int code = run_main(static_cast<int>(our_arguments.size()), our_arguments.data(), {});
  if (code != 0) std::exit(code);
  const std::vector<Workload> functions = with_functions({});
  return functions.empty() ? 0 : functions[0].variants.size();
}

}  // namespace kernelproof
