// What the encoder's backends share: its sizes, its buffers, and the passes that its gates compare.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

namespace kernelproof::encoder {

inline constexpr std::int64_t width = 256;
inline constexpr std::int64_t head_columns = 64;
inline constexpr std::int64_t heads = width / head_columns;

enum class Attention { manual, flash };
/// What a linear layer does with its result.
enum class Ending { plain, rectified, added };

struct Batch {
  const float* features;
  const std::int32_t* lengths;
  std::int64_t count;
  std::int64_t frames;
  float* encoded;
  std::int32_t* encoded_lengths;

  std::int64_t frames_at(std::size_t level) const { return (frames + (1 << level) - 1) >> level; }
  std::int64_t steps() const { return frames_at(3); }
};

/// The suffixes of the buffers' names say which pass it is.
inline Batch bind_batch(const Setup& setup, const std::string& input = "",
                        const std::string& output = "") {
  return {
      setup.data<float>("features" + input), setup.data<std::int32_t>("lengths"),
      setup.spec().integer("batch"),         setup.spec().integer("frames"),
      setup.data<float>("encoded" + output), setup.data<std::int32_t>("encoded_lengths" + output)};
}

/// A block's layers, in a backend's own form of a linear one.
template <class Linear>
struct Block {
  Block(Setup& setup, const std::string& name)
      : gain1(setup.data<float>(name + ".gain1")),
        gain2(setup.data<float>(name + ".gain2")),
        qkv(setup, name + ".qkv"),
        out(setup, name + ".out"),
        up(setup, name + ".up"),
        down(setup, name + ".down") {}

  const float* gain1;
  const float* gain2;
  Linear qkv, out, up, down;
};

/// Gives the timed pass, and adds the probes: the batch under other paddings, and each utterance
/// alone. `read_lengths(stream, batch)` brings a batch's lengths to the host.
template <class BackendStream, class Enqueue, class ReadLengths>
std::function<void(BackendStream&)> launch_passes(Setup& setup, const Enqueue& enqueue,
                                                  ReadLengths read_lengths) {
  for (const char* kind : {".zeros", ".nan"}) {
    setup.probe<BackendStream>([=, batch = bind_batch(setup, kind, kind)](BackendStream& stream) {
      enqueue(stream, batch);
    });
  }
  setup.probe<BackendStream>([=, all = bind_batch(setup, "", ".alone"),
                              features = setup.shape("features")[2]](BackendStream& stream) {
    const std::vector<std::int32_t> lengths = read_lengths(stream, all);
    for (std::int64_t i = 0; i < all.count; ++i) {
      enqueue(stream,
              Batch{all.features + i * all.frames * features, all.lengths + i, 1, lengths[i],
                    all.encoded + i * all.steps() * width, all.encoded_lengths + i});
    }
  });
  return [=, timed = bind_batch(setup)](BackendStream& stream) { enqueue(stream, timed); };
}

}  // namespace kernelproof::encoder
