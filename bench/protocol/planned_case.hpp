// A case that is to be measured, and the variants that take part in it.
#pragma once

#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

#include "store/run/records.hpp"

namespace kernelproof {

struct PlannedCase {
  const Workload* workload = nullptr;
  Case spec;
};

/// The variant's name without the values that make it a configuration.
std::string family_of(const Variant& configuration);
bool is_selected(const Variant& variant, const Settings& settings);
/// The variants to report for a backend. One that was asked for by name, or the only kind that the
/// workload has, may be another backend's: it is then reported as unavailable.
std::vector<const Variant*> select_variants(const Workload& workload, const Settings& settings,
                                            const std::string& backend);

/// Whether it stands for the program's Google Benchmark functions, with a variant for each.
bool holds_functions(const Workload& workload);

/// A record of the case and its twins, before anything has run.
CaseRecord declare_case(const PlannedCase& planned, const Settings& settings,
                        const DeviceInfo& device);

}  // namespace kernelproof
