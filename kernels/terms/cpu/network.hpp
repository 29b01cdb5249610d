// The split-precision network on the CPU.
#pragma once

#include <kernelproof/cpu.hpp>

#include "kernels/terms/layers.hpp"

namespace kernelproof::terms {

CpuLaunch prepare_network(Setup& setup, const std::vector<Layer>& layers, Form form);

}  // namespace kernelproof::terms
