// The window network as every backend's kernels see it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

namespace kernelproof::window {

inline constexpr int window_tokens = 64;
inline constexpr int head_columns = 32;

struct Linear {
  int inputs = 0;
  int outputs = 0;
  std::vector<float> weight;  ///< [outputs][inputs]
  std::vector<float> bias;    ///< Zeros if it has none.
};

/// Where windows lie on a layer's grid. Reads past an edge reflect with these periods.
struct Tiling {
  std::int32_t width, height;
  std::int32_t shift_x, shift_y;
  std::int32_t period_x, period_y;

  std::uint32_t windows_x() const { return (width + shift_x + 7) / 8; }
  std::uint32_t windows_y() const { return (height + shift_y + 7) / 8; }
  std::int32_t tokens() const { return width * height; }
};

/// Null for what a layer lacks.
struct Wiring {
  const Float16* input = nullptr;
  const Float16* skip = nullptr;
  Float16* full = nullptr;
  Float16* after = nullptr;
};

enum class Before : std::uint32_t { none, embed, expand };
enum class After : std::uint32_t { none, merge, head };

struct Layer {
  std::string name;
  Tiling tiling{};
  int channels = 0;
  int heads = 0;
  bool position_only = false;
  Before before_kind = Before::none;
  After after_kind = After::none;
  /// The gains are folded into `qkv` and `up`. `qkv` has all heads' q, then k, then v; or v alone.
  Linear before, qkv, out, up, down, after;
  std::vector<float> table;  ///< [head][query][key]
  Wiring timed;
  Wiring probe;  ///< Its input is null if the case has no probes.
};

using Network = std::vector<Layer>;
Network bind_network(const Setup& setup);

/// Throws Unavailable unless each 2x2 group that is merged lies within one window.
void require_even_merges(const Network& network);

/// What lies between the kernels of a staged layer.
struct Stages {
  Float16 *x, *normalized, *qkv, *mixed, *attended, *hidden;
};
Stages allocate_stages(Setup& setup, const Network& network);

/// The timed call, with a step for each layer, and the probes. `enqueue(stream, index, wiring)`
/// launches one layer.
template <class BackendStream, class Enqueue>
std::function<void(BackendStream&)> launch_layers(Setup& setup, const Network& network,
                                                  const Enqueue& enqueue) {
  std::vector<std::pair<std::string, Wiring>> steps;
  for (const Layer& layer : network) {
    const auto probe = [=, index = steps.size(), wiring = layer.probe](BackendStream& stream) {
      enqueue(stream, index, wiring);
    };
    if (layer.probe.input != nullptr) setup.probe<BackendStream>(probe);
    steps.emplace_back(layer.name, layer.timed);
  }
  return [=](BackendStream& stream) {
    for (std::size_t index = 0; index < steps.size(); ++index) {
      stream.step(steps[index].first);
      enqueue(stream, index, steps[index].second);
    }
  };
}

}  // namespace kernelproof::window
