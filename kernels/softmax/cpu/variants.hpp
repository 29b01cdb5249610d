// The softmax variants for the CPU.
#pragma once

#include <vector>

#include <kernelproof/variant.hpp>

namespace kernelproof::softmax {

/// staged, fused and onednn.
std::vector<Variant> cpu_row_variants();
/// separate, phased and dag.
std::vector<Variant> cpu_dag_variants();

}  // namespace kernelproof::softmax
