// oneDNN's softmax. The library is loaded at run time.
#pragma once

#include <kernelproof/cpu.hpp>

namespace kernelproof::softmax {

/// Throws Unavailable without the library, and for rows of unequal length.
CpuLaunch prepare_onednn(Setup& setup);

}  // namespace kernelproof::softmax
