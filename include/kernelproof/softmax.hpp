// The built-in workloads. Append to a workload's `variants` to race your own kernel against them.
//
// Both have the buffers `input` and `output`, whose rows are packed and bounded by the
// int64 constant `offsets`, and the parameters `rows` and `cols` (0 if the rows differ in length).
#pragma once

#include <kernelproof/variant.hpp>

namespace kernelproof {

/// `row-<rows>x<cols>`: softmax as four kernels, as one, and by the vendor's library. Its buffers
/// are float32, unless the case's name ends in `-f16` or `-bf16`.
Workload row_softmax();

/// `dag-<rows>-<balanced|ragged>`: tiled float32 softmax under three schedules. It adds the
/// constant `tile_offsets`, the outputs `tile_max`, `tile_sum`, `row_max` and `row_sum`, and the
/// parameters `tile` (elements in a whole tile) and `tiles`.
Workload dag_softmax();

}  // namespace kernelproof
