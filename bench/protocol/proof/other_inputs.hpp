// Calls on other inputs than a fixture's. Their tensors are judged at once, and are not stored.
#pragma once

#include <string>
#include <vector>

#include "bench/protocol/case_run.hpp"

namespace kernelproof {

/// Calls each of the twins on the evidence's inputs, and adds the outputs of those that do no harm.
/// The others fail under that gate, and their reasons begin with `activity`. Tells for each that
/// it adds whether they are those of the gated call.
std::vector<bool> call_twins(CaseRun& run, const std::vector<Twin*>& twins, Evidence& evidence,
                             const char* gate, const std::string& activity);

/// The twin that left these outputs.
Twin& twin_of(CaseRun& run, const TwinOutputs& outputs);

}  // namespace kernelproof
