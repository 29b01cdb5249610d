// The gate of a Benchmark, with a reference and without.
#pragma once

#include <functional>

#include <kernelproof/benchmark.hpp>

namespace kernelproof {

using LayoutOf = std::function<Layout(const Case&)>;
using OwnCheck = decltype(Benchmark::check);

/// Holds every output and inout against the reference's, or to the check. Either may be empty.
Gate reference_gate(const LayoutOf& layout_of, const std::function<void(Values&)>& reference,
                    const OwnCheck& check);

/// A twin passes if it wrote its outputs, with no NaN, and if more than half of the twins that did
/// so, itself included, are within the tolerance of it.
Gate consensus_gate(LayoutOf layout_of);

}  // namespace kernelproof
