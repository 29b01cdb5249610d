// Times with a known distribution.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include <kernelproof/random.hpp>

namespace kernelproof::test {

inline double gaussian(Random& random) {
  const auto unit = [&] { return (static_cast<double>(random.next() >> 11) + 0.5) * 0x1p-53; };
  const double radius = std::sqrt(-2 * std::log(unit()));
  return radius * std::cos(2 * std::numbers::pi * unit());
}

inline std::vector<double> noisy(Random& random, std::size_t count, double level,
                                 double noise = 0.03) {
  std::vector<double> values(count);
  for (double& value : values) value = level * (1 + noise * gaussian(random));
  return values;
}

/// Makes a quarter of them, at random, four times as long.
inline void add_tail(Random& random, std::vector<double>& times) {
  for (double& time : times) time *= random.below(4) == 0 ? 4 : 1;
}

}  // namespace kernelproof::test
