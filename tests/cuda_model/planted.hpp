// CUDA variants with known faults, and with habits that the harness must cope with.
#pragma once

#include <kernelproof/variant.hpp>

namespace kernelproof::test {

void add_planted_variants(Workload& rows, Workload& dag);

}  // namespace kernelproof::test
