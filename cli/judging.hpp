// What `compare`, `ab`, `history` and `report` share: their options, and a comparison's output.
#pragma once

#include "analysis/compare/compare.hpp"
#include "cli/command.hpp"

namespace kernelproof {

struct Judging {
  CompareOptions options;
  std::string metric;
  bool markdown = false;
  bool strict = false;
};

/// --threshold and --metric.
std::vector<Option> metric_options(Judging& judging);
/// Those, and --markdown, --force and --strict.
std::vector<Option> judging_options(Judging& judging);

/// Throws InputError if the output options contradict each other.
void check_judging(const Program& program, const Judging& judging);
/// Prints the comparison.
Severity report_changes(const Program& program, const Judging& judging, const Changes& changes);

}  // namespace kernelproof
