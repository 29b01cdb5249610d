// The gate of a Benchmark, with a reference and without.
#pragma once

#include <functional>

#include <kernelproof/benchmark.hpp>

namespace kernelproof {

using LayoutOf = std::function<Layout(const Case&)>;

/// Holds every output and inout against the reference's.
Gate reference_gate(LayoutOf layout_of, std::function<void(Values&)> reference);

/// A twin passes if it wrote its outputs, with no NaN, and if more than half of the twins that did
/// so, itself included, are within the tolerance of it.
Gate consensus_gate(LayoutOf layout_of);

}  // namespace kernelproof
