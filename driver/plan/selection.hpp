// Which cases and variants the options name, by name or by pattern.
#pragma once

#include <string>
#include <vector>

#include <kernelproof/run.hpp>

#include "bench/protocol/planned_case.hpp"

namespace kernelproof {

/// The suite's cases, or those of them that a pattern matches, and then the others that are named.
/// Without a suite, a pattern takes the first suite in which it matches. Throws InputError.
std::vector<std::string> requested_names(const std::vector<Workload>& workloads,
                                         const RunOptions& options);

/// The settings, with every selected variant or configuration by its own name. It refuses unknown
/// variants, and drops the cases of a suite that have none of those asked for.
Settings choose_variants(std::vector<PlannedCase>& cases, const RunOptions& options);

/// The backends that the selected variants of these cases are written for.
std::vector<std::string> wanted_backends(const std::vector<PlannedCase>& cases,
                                         const Settings& settings);

}  // namespace kernelproof
