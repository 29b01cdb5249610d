// The two softmax problems. Their buffers are described in <kernelproof/softmax.hpp>.
#pragma once

#include <kernelproof/problem.hpp>

namespace kernelproof {

Problem row_softmax_problem();
Problem dag_softmax_problem();

/// `tile_offsets` must not fall, and starts at 0.
TaskGraph softmax_task_graph(std::span<const std::int64_t> tile_offsets);

}  // namespace kernelproof
