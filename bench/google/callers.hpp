// A program's own `main` and the harness both call Google Benchmark. These tell the two apart.
#pragma once

#include <string>

namespace benchmark {
class BenchmarkReporter;
}

namespace kernelproof {

/// The first argument of the harness's own calls of benchmark::Initialize.
inline constexpr const char* google_caller = "the kernelproof harness";
bool is_harness_reporter(const benchmark::BenchmarkReporter* reporter);

/// The filter that `main` has asked for. Only what it matches is ever run.
inline std::string program_filter = "all";

}  // namespace kernelproof
