// Google Benchmark's flags, and the variables of the environment that stand for them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "driver/google/google.hpp"

namespace kernelproof {

struct GoogleFlags {
  GoogleRequest request;
  bool list_tests = false;
  GoogleStyle display;
  GoogleStyle file{.format = "json", .is_file = true};
  std::string out;
  std::map<std::string, std::string> context;
  std::vector<std::string> ignored;  ///< Flags that were given, and that the rounds make needless.
};

/// The last of a flag's values counts. Throws InputError.
GoogleFlags parse_google_flags(const std::vector<std::string>& arguments);

}  // namespace kernelproof
