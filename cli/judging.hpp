// What `compare`, `ab`, `history` and `report` share: their options, and a comparison's output.
#pragma once

#include "analysis/compare/compare.hpp"
#include "cli/command.hpp"

namespace kernelproof {

struct Judging {
  CompareOptions options;
  std::string metric;
  std::string policy;
  std::string junit;
  bool markdown = false;
  bool strict = false;
};

/// --threshold, --policy and --metric.
std::vector<Option> metric_options(Judging& judging);
Option junit_option(Judging& judging);
/// All of those, and --markdown, --force and --strict.
std::vector<Option> judging_options(Judging& judging);

/// Reads the policy, and refuses output options that contradict each other or would overwrite one
/// of the `inputs`.
void prepare_judging(const Program& program, Judging& judging, std::vector<std::string> inputs);
/// If it was asked for.
void write_junit(const Judging& judging, const std::string& command, std::vector<TestRow> rows,
                 const Findings& findings);
/// Prints the comparison.
Severity report_changes(const Program& program, const Judging& judging, const Changes& changes);

}  // namespace kernelproof
