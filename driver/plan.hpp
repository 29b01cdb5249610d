// Turns a request into cases, and refuses what cannot work before anything is written.
#pragma once

#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

#include "bench/protocol/planned_case.hpp"
#include "driver/options.hpp"
#include "driver/user_input.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

/// Throws InputError for a mistake in the declarations, such as a duplicate name.
void check_workloads(const std::vector<Workload>& workloads);

/// "quick", "full", and those that the problems add.
std::vector<std::string> suite_names(std::span<const Workload> workloads);
/// The names of a problem's cases in a suite.
std::vector<std::string> suite_cases(const Problem& problem, const std::string& suite);
/// How its cases are written: "row-<rows>x<cols>".
std::string case_pattern(const Problem& problem);

/// These throw InputError, or ResourceError for a case too large for any machine.
PlannedCase plan_named_case(const std::vector<Workload>& workloads, const std::string& name);
UserCase adopt_user_input(const Problem& problem, const UserInput& input,
                          const InputOptions& options);
/// The suite's cases run first, then the others named. With neither, the input's cases run, or else
/// the quick suite.
std::vector<PlannedCase> plan_cases(const std::vector<Workload>& workloads,
                                    const RunOptions& options);

/// Refuses unknown variants, and drops the cases of a suite that have none of those asked for.
void apply_variant_filter(std::vector<PlannedCase>& cases, const RunOptions& options);
/// The backends that the selected variants of these cases are written for.
std::vector<std::string> wanted_backends(const std::vector<PlannedCase>& cases,
                                         const Settings& settings);

/// Throws ResourceError, with the size needed, if the case does not fit the host or the device.
void require_memory(const PlannedCase& planned, const Settings& settings, const DeviceInfo& device,
                    int copies = 1);

}  // namespace kernelproof
