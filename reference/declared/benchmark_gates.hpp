// The gates of a Benchmark, with a reference and without.
#pragma once

#include <functional>

#include <kernelproof/benchmark.hpp>

#include "reference/judge/oracle.hpp"

namespace kernelproof {

using LayoutOf = std::function<Layout(const Case&)>;

/// Holds every output and inout against the reference's, or to the check.
Gate reference_gate(const LayoutOf& layout_of, const Oracle& oracle);
/// The same with each type's plain tolerance, for the runs that were stored under that rule.
Gate first_rule_gate(const LayoutOf& layout_of, const Oracle& oracle);

/// None if that kind changes no input, or if the reference has no finite answer to it.
std::optional<Stress> gated_stress(const Layout& layout, Oracle oracle, const Case& spec,
                                   const Tensors& inputs, std::size_t kind);

/// A twin passes if it wrote its outputs, with no NaN, and if more than half of the twins that did
/// so, itself included, are within the tolerance of it.
Gate consensus_gate(LayoutOf layout_of);

}  // namespace kernelproof
