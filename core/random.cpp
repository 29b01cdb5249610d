#include <kernelproof/random.hpp>

namespace kernelproof {

Random::Random(std::uint64_t seed, std::string_view label, std::uint64_t index) : state_(seed) {
  for (const char letter : label) state_ = next() ^ static_cast<unsigned char>(letter);
  state_ = next() ^ index;
  state_ = next();
}

std::uint64_t Random::below(std::uint64_t bound) {
  const std::uint64_t surplus = (0 - bound) % bound;  // 2^64 mod bound
  std::uint64_t value = next();
  while (value < surplus) value = next();
  return value % bound;
}

// Not inline: this file is compiled without contraction, which the caller's may not be.
float Random::uniform(float low, float high) {
  const double unit = static_cast<double>(next() >> 40) * 0x1p-24;
  return static_cast<float>(low + (double{high} - low) * unit);
}

}  // namespace kernelproof
