// The kernels of a staged layer, in the same order on every backend.
#pragma once

#include "kernels/window/packed.hpp"

namespace kernelproof::window {

/// What a matrix product does besides adding its bias.
enum class Form : std::uint32_t {
  plain,
  relu,
  gelu,
  residual,  ///< Adds another tensor.
  expand,    ///< Spreads each row over four fine tokens, and adds another tensor.
  merge,     ///< Gathers each row from four fine tokens.
};

/// `kernels` has `linear(form, weights, input, added, output)`, `normalize(x, output)` and
/// `attend(qkv, output)`.
template <class Kernels>
void enqueue_stages(const Kernels& kernels, const PackedLayer& layer, const LayerKind& kind,
                    const Wiring& wiring, const Stages& s) {
  const Float16* x = kind.before == Before::none ? wiring.input : s.x;
  if (kind.before != Before::none) {
    kernels.linear(kind.before == Before::embed ? Form::relu : Form::expand, layer.before,
                   wiring.input, wiring.skip, s.x);
  }
  kernels.normalize(x, s.normalized);
  kernels.linear(Form::plain, layer.qkv, s.normalized, nullptr, s.qkv);
  kernels.attend(s.qkv, s.mixed);
  kernels.linear(Form::residual, layer.out, s.mixed, x, s.attended);
  kernels.linear(Form::gelu, layer.up, s.attended, nullptr, s.hidden);
  Float16* y = wiring.full != nullptr ? wiring.full : s.x;
  kernels.linear(Form::residual, layer.down, s.hidden, s.attended, y);
  if (kind.after != After::none)
    kernels.linear(kind.after == After::merge ? Form::merge : Form::plain, layer.after, y, nullptr,
                   wiring.after);
}

}  // namespace kernelproof::window
