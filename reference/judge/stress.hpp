// Inputs that a kernel cannot count on, made from those that its author gives.
#pragma once

#include <optional>

#include <kernelproof/benchmark.hpp>

namespace kernelproof {

/// The `kind`th stress input, still without its gate. There is none if it would change no input.
std::optional<Stress> stressed(const Layout& layout, const Tensors& inputs, std::size_t kind);

/// Whether absolute errors grow on it.
bool is_enlarged(const Stress& stress);

}  // namespace kernelproof
