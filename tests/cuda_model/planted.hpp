// CUDA variants with known faults, and with habits that the harness must cope with.
#pragma once

#include <kernelproof/variant.hpp>

namespace kernelproof::test {

Workload cuda_shortcuts();
void add_planted_variants(Workload& rows, Workload& dag);

}  // namespace kernelproof::test
