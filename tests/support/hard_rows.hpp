// Softmax inputs that are harder than the fixtures, for the kernels of every backend.
#pragma once

#include <cstdint>
#include <vector>

#include "bench/devices/device.hpp"

namespace kernelproof::test {

/// Runs both workloads' own variants on rows of these lengths, which are of every kind and include
/// wholly masked tiles, and holds them to 1e-30 in place of 1e-7.
void check_softmax(Device& device, const std::vector<std::int64_t>& lengths, bool with_dag = true);
/// The same for the rows alone, in fp16 and in bf16.
void check_narrow_softmax(Device& device, const std::vector<std::int64_t>& lengths);

}  // namespace kernelproof::test
