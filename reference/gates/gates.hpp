// Judges one fixture's tensors by all of a problem's gates.
#pragma once

#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

using GateResults = std::vector<std::vector<GateRecord>>;

/// For each of the evidence's twins: the problem's gates, then `twins_agree` and, if the problem
/// asks for it, `variants_agree`. Agreement is judged among the twins that are otherwise right, and
/// blames those outside the largest group with equal bits, or all if there is no largest.
/// A gate that throws is a mistake in the workload, and gives InputError.
GateResults run_gates(const Problem& problem, const Evidence& evidence);
/// The same with other gates in place of the problem's.
GateResults run_gates(const Problem& problem, const std::vector<Gate>& gates,
                      const Evidence& evidence);

/// The first gate that failed, or null.
const GateRecord* first_failure(const std::vector<GateRecord>& gates);

/// Where two tensors of one type and shape differ in their bits; empty if nowhere.
std::string describe_bit_difference(const std::string& name, const Tensor& a, const Tensor& b);

/// Keeps one copy of outputs with the same bits, so that memory grows with variants, not twins.
void share_equal_outputs(Tensors& outputs, const std::vector<TwinOutputs>& earlier);

}  // namespace kernelproof
