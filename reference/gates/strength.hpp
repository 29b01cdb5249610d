// Tests the gates themselves: what else would they have passed?
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reference/gates/gates.hpp"

namespace kernelproof {

/// The first that these gates applied to each of the tensors.
std::vector<AppliedTolerance> tolerances_of(const std::vector<GateRecord>& gates,
                                            const Tensors& tensors);

/// Whether `values` lie so near to the `gated` ones that they must be within the tolerance too.
bool is_surely_within(const Tensor& values, const Tensor& gated, const AppliedTolerance& tolerance);

/// What must be kept of a right twin's outputs to offer them on the next fixture. Of a long one
/// that is judged element by element, that is only its beginning.
Tensors enough_for_decoy(Tensors outputs, const std::vector<GateRecord>& gates);

/// A twin's output on the fixture before this one, or that much of it.
using EarlierOutput = std::function<Tensor(const std::string& twin, const Buffer& buffer)>;

/// Adds one fixture's tolerances and weak points to `proof`, unless it has them already.
void judge_strength(const Problem& problem, const Evidence& evidence, const GateResults& results,
                    const EarlierOutput& earlier, ProofRecord& proof);

}  // namespace kernelproof
