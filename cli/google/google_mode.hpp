// A program without a command, which behaves as one of Google Benchmark's does.
#pragma once

#include "cli/command.hpp"

namespace kernelproof {

/// Whether they begin with one of its flags, or there are none and the program has its functions.
bool asks_for_google_mode(const Program& program, const std::vector<std::string>& arguments);
Severity run_google_mode(const Program& program, const std::vector<std::string>& arguments);

}  // namespace kernelproof
