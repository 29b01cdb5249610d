// A program's workloads as a run takes them: checked, and with their axes spelled out.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

namespace kernelproof {

/// Throws InputError for a mistake in the declarations, such as a duplicate name.
void check_workloads(const std::vector<Workload>& workloads);
/// Adds the program's Google Benchmark functions, if it has any.
std::vector<Workload> with_functions(std::vector<Workload> workloads);

/// With the values that `--axis` gave, and with a variant for each configuration. Throws InputError
/// for an axis or a value that no workload takes.
std::vector<Workload> configured(std::vector<Workload> workloads,
                                 const std::map<std::string, std::vector<std::string>>& axes);

/// "quick", "full", and those that the problems add.
std::vector<std::string> suite_names(std::span<const Workload> workloads);
/// The names of a problem's cases in a suite.
std::vector<std::string> suite_cases(const Problem& problem, const std::string& suite);
std::string case_name(const Problem& problem, const std::string& size);
/// How its cases are written: "row-<rows>x<cols>".
std::string case_pattern(const Problem& problem);

}  // namespace kernelproof
