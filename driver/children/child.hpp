// The parent's side of a child. A child is a fresh execution, because a fork can hang once OpenMP
// or CUDA has started, and it dies with its parent.
#pragma once

#include <memory>

#include "driver/steps/executor.hpp"

namespace kernelproof {

/// Throws InputError if the command cannot be started.
std::unique_ptr<Executor> start_child(const ChildCommand& command, double timeout_s);

}  // namespace kernelproof
