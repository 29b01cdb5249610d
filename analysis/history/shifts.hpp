// Where a series of values moved for good.
#pragma once

#include <vector>

namespace kernelproof {

/// A shift lasts if this many values lie on each side of it.
inline constexpr std::size_t lasting_runs = 3;

/// A step or, if it ends later than it begins, a creep.
struct Shift {
  std::size_t begins = 0;  ///< The first value that has left the old level.
  std::size_t ends = 0;    ///< The first at the new one.
  std::size_t from = 0;    ///< The two levels reach from here to just before `to`.
  std::size_t to = 0;
  double size = 0;   ///< The new level less the old.
  double error = 0;  ///< Its standard error.

  double score() const { return size / error * (size < 0 ? -1 : 1); }
};

/// Those that are larger than `least_size`, and that noise would give with a chance below `level`.
/// The values are logarithms of times.
std::vector<Shift> find_shifts(const std::vector<double>& values, double least_size, double level);
/// The same shift's size and error in other values.
Shift measured_in(const std::vector<double>& values, Shift shift);
/// From the steps between neighbours, of which a shift or a spike changes few.
double noise_of_series(const std::vector<double>& values);

}  // namespace kernelproof
