// The errors of a float output, each as a multiple of what explains it.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "reference/loops/loops.hpp"

namespace kernelproof {

struct Spread {
  Limits limits;
  double squares = 0;
  double worst = 0;
  std::int64_t worst_at = 0;
  std::int64_t count = 0;
  std::int64_t misses = 0;  ///< Past the limit of the worst.
  std::int64_t large = 0;   ///< Past that of the root mean square.
  std::int64_t rows_with_misses = 0;
  std::int64_t large_rows = 0;

  /// Notes where the errors lie, which only `describe` needs.
  void place(std::int64_t index, double of_mean, double of_worst) {
    large += of_mean > limits.rms ? 1 : 0;
    misses += of_worst > limits.worst ? 1 : 0;
    if (of_worst <= worst) return;
    worst = of_worst;
    worst_at = index;
  }
  /// Of the elements that follow these.
  void add(const Spread& later);
  void add_row(const Spread& row);

  double rms() const;
  /// That of a few errors varies by chance, so they get more room.
  double rms_limit() const;
  /// The larger share of the two limits.
  double used() const { return std::fmax(worst / limits.worst, rms() / rms_limit()); }
  bool passes() const { return used() <= 1; }

  /// By how much it fails, and where. The values are those at `worst_at`.
  std::string describe(const Buffer& buffer, double value, double exact) const;
};

}  // namespace kernelproof
