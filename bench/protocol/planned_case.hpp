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

/// The `parse` of the workload that stands for the program's Google Benchmark functions, with a
/// variant for each.
struct FunctionsCase {
  Case operator()(const std::string& size) const {
    if (!size.empty()) throw InputError("it has no sizes, and --variant chooses its functions");
    return {};
  }
};
inline bool holds_functions(const Workload& workload) {
  return workload.problem.parse.target<FunctionsCase>() != nullptr;
}

/// A record of the case and its twins, before anything has run.
CaseRecord declare_case(const PlannedCase& planned, const Settings& settings,
                        const DeviceInfo& device);

}  // namespace kernelproof
