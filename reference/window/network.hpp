// The window-attention network: its layers, its tensors' names and its float64 reference.
// docs/guides/window.md defines it.
#pragma once

#include <array>
#include <string>
#include <vector>

#include <kernelproof/problem.hpp>

#include "reference/gates/compare.hpp"

namespace kernelproof::window {

inline constexpr std::int64_t grid_multiple = 32;
inline constexpr std::int64_t window_side = 8;
inline constexpr std::int64_t head_width = 32;

struct LayerShape {
  std::string name;
  int level;  ///< The grid is halved this many times.
  std::int64_t channels;
  std::int64_t heads;
  std::array<std::int32_t, 2> shift;  ///< x and y, unless a model gives others.
  std::string before;                 ///< "embed", "expand" or empty.
  std::int64_t input_channels;
  std::string after;  ///< "merge", "head" or empty.
  std::int64_t after_channels;
  std::string source;  ///< The outputs that are its input and its skip; empty for none.
  std::string skip;

  bool position_only() const { return level == 0; }
  /// `<layer>.shift`, and the weights.
  std::vector<Buffer> constants() const;
  /// `<layer>.input`, and perhaps `<layer>.skip`, on a grid of this size.
  std::vector<Buffer> inputs(std::int64_t width, std::int64_t height) const;
  std::vector<Buffer> outputs(std::int64_t width, std::int64_t height) const;
  /// The output that one of its inputs is.
  const std::string& source_of(const Buffer& input) const {
    return input.name.ends_with(".skip") ? skip : source;
  }
};

const std::vector<LayerShape>& layers();

Tensors seeded_weights(std::uint64_t seed);
/// Throws InputError unless each shift is from 0 to 7.
void check_shifts(const LayerShape& layer, const Tensors& weights);

/// From the weights and `enc0.input`: every output in float64, and every layer's inputs in fp16.
/// Each layer is given the rounded outputs of those before it, as the device's are.
Tensors run_reference(const Tensors& tensors);

Criterion layer_criterion(bool chained);

/// The case in which the named layers run. If `chained`, each reads what an earlier one of them
/// wrote; all other inputs are given. With `probes`, each also runs alone on its given inputs, and
/// writes `<output>.isolated`.
Case make_case(std::int64_t width, std::int64_t height, const std::vector<std::string>& names,
               bool chained, bool probes);
std::vector<std::string> layer_names();

Problem window_problem();

}  // namespace kernelproof::window
