// `gate batch`: whether a program gives each input the same result alone and in a batch.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/system/files.hpp"
#include "reference/gates/compare.hpp"

namespace kernelproof {

/// Splits at white space, minding quotes and backslashes; nothing else is special. Throws
/// InputError for an open quote or an empty command.
std::vector<std::string> split_command(std::string_view command);

/// A path per line, less blank lines and `#` comments. A relative one that is not in the working
/// folder is looked for beside the list. Throws InputError with the line.
std::vector<std::string> read_input_list(const Path& list);

struct BatchRequest {
  std::vector<std::string> single;
  std::vector<std::string> batched;
  std::string dump_variable;
  std::string dump_name;
  std::vector<std::string> inputs;
  bool one_input = false;  ///< The inputs are one file, repeated, which runs alone only once.
  double atol = 0;
  std::map<std::string, std::string> set_variables;
  std::vector<std::string> unset_variables;
  double timeout_s = 600;
};

struct Utterance {
  std::string input;
  std::int64_t single_values = 0;
  double single_rms = NAN;
  TensorFigures figures;
};

/// A run that failed, hung or left no dump.
struct ProgramFailure {
  std::string what;
  std::string last_errors;
};

struct BatchResult {
  std::vector<Utterance> utterances;
  std::vector<ProgramFailure> failures;
};

/// Throws InputError if a program cannot be started.
BatchResult check_batching(const BatchRequest& request);

}  // namespace kernelproof
