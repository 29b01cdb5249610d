// For a program with a main function of its own, such as BENCHMARK_MAIN(). The linker's --wrap
// sends its calls of Initialize and RunSpecifiedBenchmarks here, and those of the harness too.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>

#include <kernelproof/kernelproof.hpp>

#include "cli/command.hpp"
#include "core/text/text.hpp"
#include "driver/children/channel.hpp"
#include "driver/google/google.hpp"
#include "driver/plan/declarations.hpp"

#define KERNELPROOF_RUN "_ZN9benchmark22RunSpecifiedBenchmarksE"
#define KERNELPROOF_REPORTER "PNS_17BenchmarkReporterE"
#define KERNELPROOF_FILTER "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"

namespace kernelproof {

using GoogleReporter = benchmark::BenchmarkReporter;

void real_initialize(int* argc, char** argv,
                     void (*help)()) asm("__real__ZN9benchmark10InitializeEPiPPcPFvvE");
void wrapped_initialize(int* argc, char** argv,
                        void (*help)()) asm("__wrap__ZN9benchmark10InitializeEPiPPcPFvvE");
std::size_t real_run(GoogleReporter* display, GoogleReporter* file,
                     std::string filter) asm("__real_" KERNELPROOF_RUN KERNELPROOF_REPORTER
                                             "S1_" KERNELPROOF_FILTER);
std::size_t wrapped_run(GoogleReporter* display, GoogleReporter* file,
                        std::string filter) asm("__wrap_" KERNELPROOF_RUN KERNELPROOF_REPORTER
                                                "S1_" KERNELPROOF_FILTER);
std::size_t wrapped_run(GoogleReporter* display,
                        GoogleReporter* file) asm("__wrap_" KERNELPROOF_RUN KERNELPROOF_REPORTER
                                                  "S1_");
std::size_t wrapped_run(GoogleReporter* display, std::string filter) asm(
    "__wrap_" KERNELPROOF_RUN KERNELPROOF_REPORTER KERNELPROOF_FILTER);
std::size_t wrapped_run(GoogleReporter* display) asm(
    "__wrap_" KERNELPROOF_RUN KERNELPROOF_REPORTER);
std::size_t wrapped_run(std::string filter) asm("__wrap_" KERNELPROOF_RUN KERNELPROOF_FILTER);
std::size_t wrapped_run() asm("__wrap_" KERNELPROOF_RUN "v");

namespace {

// A child runs `main` again, and this tells it which of main's calls it is to serve.
constexpr const char* call_variable = "KERNELPROOF_CALL";

std::vector<std::string> our_arguments = {program_invocation_name};
bool has_command = false;
std::string flag_filter;  // What the flags and the environment say, as against `main`.

bool is_ours(std::string_view first) {
  return first == "--help" || first == "--version" ||
         std::ranges::any_of(all_commands({}), [&](const Command& command) {
           return command.name.substr(0, command.name.find(' ')) == first;
         });
}

void remark(const std::string& message) { complain({program_invocation_short_name, {}}, message); }

// Only the library can serve a reporter as the program expects.
std::size_t run_with_reporters(GoogleReporter* display, GoogleReporter* file,
                               const std::string& filter) {
  remark(
      "main passes a reporter of its own, so Google Benchmark runs as it is, and no run is stored; "
      "the command `run` stores one");
  std::vector<std::string> words = our_arguments;
  int count = static_cast<int>(words.size());
  real_initialize(&count, c_strings(words).data(), nullptr);
  GoogleReporter::Context::executable_name = program_invocation_name;
  return real_run(display, file, filter);
}

}  // namespace

// Takes our arguments, and leaves the program's own. The harness calls it under its own name.
void wrapped_initialize(int* argc, char** argv, void (*help)()) {
  if (argv == nullptr || *argc < 1 || std::string_view(argv[0]) == google_caller)
    return real_initialize(argc, argv, help);
  has_command = *argc > 1 && is_ours(argv[1]);
  our_arguments = {argv[0]};
  int left = 1;
  for (char* word : std::span(argv + 1, argv + *argc)) {
    const std::string_view text = word;
    const bool is_taken = has_command || text.starts_with("--benchmark_");
    if (is_taken) our_arguments.emplace_back(word);
    if (!is_taken || (!has_command && text.starts_with("--benchmark_filter="))) argv[left++] = word;
  }
  *argc = left;
  real_initialize(argc, argv, help);
  flag_filter = benchmark::GetBenchmarkFilter();
}

// A success returns, so that the program can clean up.
std::size_t wrapped_run(GoogleReporter* display, GoogleReporter* file, std::string filter) {
  if (is_harness_reporter(display)) return real_run(display, file, std::move(filter));
  static int calls = 0;
  const std::string call = std::to_string(++calls);
  const bool is_child = std::getenv(channel_variable) != nullptr;
  if (!is_child && !has_command && (display != nullptr || file != nullptr))
    return run_with_reporters(display, file, filter);

  program_filter = filter;
  const std::vector<Workload> functions = with_functions({});
  const std::size_t count = functions.empty() ? 0 : functions[0].variants.size();
  if (!is_child) setenv(call_variable, call.c_str(), 1);
  if (const char* served = std::getenv(call_variable); served != nullptr && served != call)
    return count;
  if (has_command && calls > 1) {
    if (our_arguments[1] != "run") return count;
    Findings findings;
    findings.add(
        finding::mistake, "",
        "main calls RunSpecifiedBenchmarks again, but `run` has stored only its first call; "
        "call it once, with a filter for all");
    std::exit(static_cast<int>(conclude({program_invocation_short_name, {}}, findings)));
  }
  std::vector<std::string> words = our_arguments;
  if (filter == flag_filter) {
    program_filter = "all";
  } else if (!has_command) {
    words.emplace_back("--benchmark_filter=all");
    if (count == 0) remark("the filter that main passes matches no benchmark: " + filter);
    if (count == 0) return 0;
  }
  const int code = run_main(static_cast<int>(words.size()), c_strings(words).data(), {});
  if (code != 0) std::exit(code);
  return count;
}

std::size_t wrapped_run(GoogleReporter* display, GoogleReporter* file) {
  return wrapped_run(display, file, benchmark::GetBenchmarkFilter());
}
std::size_t wrapped_run(GoogleReporter* display, std::string filter) {
  return wrapped_run(display, nullptr, std::move(filter));
}
std::size_t wrapped_run(GoogleReporter* display) {
  return wrapped_run(display, benchmark::GetBenchmarkFilter());
}
std::size_t wrapped_run(std::string filter) {
  return wrapped_run(nullptr, nullptr, std::move(filter));
}
std::size_t wrapped_run() { return wrapped_run(static_cast<GoogleReporter*>(nullptr)); }

}  // namespace kernelproof
