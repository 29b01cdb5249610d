// Seeded random numbers with the same bits on every platform, which the standard library's
// distributions do not promise. Stored runs depend on these sequences: never change them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace kernelproof {

/// SplitMix64.
class Random {
 public:
  static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15U;
  static constexpr std::uint64_t first_factor = 0xBF58476D1CE4E5B9U;
  static constexpr std::uint64_t second_factor = 0x94D049BB133111EBU;

  constexpr explicit Random(std::uint64_t seed) : state_(seed) {}
  /// An independent sequence for each label and index.
  Random(std::uint64_t seed, std::string_view label, std::uint64_t index);

  constexpr std::uint64_t next() {
    std::uint64_t z = state_ += increment;
    z = (z ^ (z >> 30)) * first_factor;
    z = (z ^ (z >> 27)) * second_factor;
    return z ^ (z >> 31);
  }

  /// The same sequence without its next `count` numbers, so that threads can share it.
  constexpr Random after(std::uint64_t count) const { return Random(state_ + count * increment); }
  /// Uniform in [0, 1): the top `bits` of each next number, of which a double holds 53.
  void units(std::span<double> into, int bits = 53);

  /// Uniform in [0, bound), without bias. `bound` must be positive.
  std::uint64_t below(std::uint64_t bound);
  /// Uniform in [low, high].
  float uniform(float low, float high);

  /// Fisher-Yates, from the last element down.
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace kernelproof
