// The two softmax problems. Their buffers are described in <kernelproof/softmax.hpp>.
#pragma once

#include <kernelproof/problem.hpp>

namespace kernelproof {

Problem row_softmax_problem();
Problem dag_softmax_problem();

}  // namespace kernelproof
