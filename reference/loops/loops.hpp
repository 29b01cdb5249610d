// The judge's arithmetic on a stretch of float64 elements. Each loop is written once, in the
// headers beside this one, and is compiled for the CPU's vectors and as a CUDA kernel. All arrays
// of a call lie at one site, and have the length of its first argument.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include <kernelproof/problem.hpp>

#include "core/dtype.hpp"
#include "core/sites.hpp"

namespace kernelproof {

// What the loops give. `join` adds that of other elements.

struct Count {
  double count = 0;
};
constexpr void join(Count& total, const Count& more) { total.count += more.count; }

struct Magnitude {
  double squares = 0;
  double largest = 0;
};
constexpr void join(Magnitude& total, const Magnitude& more) {
  total = {total.squares + more.squares, std::max(total.largest, more.largest)};
}

/// Of the values that are not NaN.
struct ValueRange {
  double low = INFINITY;
  double high = -INFINITY;
  double numbers = 0;
  double finite = 0;
};
constexpr void join(ValueRange& total, const ValueRange& more) {
  total = {std::min(total.low, more.low), std::max(total.high, more.high),
           total.numbers + more.numbers, total.finite + more.finite};
}

/// Of the errors and of the expected values.
struct Norms {
  Magnitude errors;
  double sizes = 0;
};
constexpr void join(Norms& total, const Norms& more) {
  join(total.errors, more.errors);
  total.sizes += more.sizes;
}

/// An ErrorTally's sums. They hold only if nothing misses.
struct TallySums {
  double misses = 0;
  Norms norms;
  double rounding_squares = 0;
  double rounding_fourths = 0;
  double used = 0;
};
constexpr void join(TallySums& total, const TallySums& more) {
  total.misses += more.misses;
  join(total.norms, more.norms);
  total.rounding_squares += more.rounding_squares;
  total.rounding_fourths += more.rounding_fourths;
  total.used = std::max(total.used, more.used);
}

/// Of the differences between integers.
struct Misses {
  Magnitude errors;
  double used = 0;    ///< The largest share of the tolerance.
  double beyond = 0;  ///< How many pass it.
};
constexpr void join(Misses& total, const Misses& more) {
  join(total.errors, more.errors);
  total.used = std::max(total.used, more.used);
  total.beyond += more.beyond;
}

// What they take.

using Doubles = std::span<const double>;

/// The last three may be null, for zeros.
struct Elements {
  Doubles exact;
  const double* errors = nullptr;
  const double* control = nullptr;
  const double* moves = nullptr;
  const double* medians = nullptr;  ///< Each one's row's.

  constexpr std::size_t size() const { return exact.size(); }
};

struct ErrorRule {
  double largest;         ///< Of the output's type.
  bool saturates;         ///< That type has no infinity.
  double largest_judged;  ///< On a stress input, no larger element counts.
  bool is_stress;
};

/// A stated tolerance limits only the worst, to 1.
struct Limits {
  double rms = INFINITY;
  double worst = 1;
};

struct RoundingRule {
  FloatFormat format;  ///< The precision that it is judged at.
  double largest;      ///< Of the output's type.
  Limits limits;
  double floor;                    ///< This share of the size and the median is always allowed.
  Tolerance forgiven;              ///< An error within it counts as none.
  const double* pooled = nullptr;  ///< A mean square for each binade. May be null.
};

/// Each error over what explains it. The two differ if a floor under its scale applies.
struct Multiples {
  double* of_mean;
  double* of_worst;
};

/// Values that may be 64-bit integers, of which a float64 is only the nearest.
struct Wholes {
  Doubles nearest;
  const std::byte* bits = nullptr;  ///< Null for any other type.

  constexpr std::size_t size() const { return nearest.size(); }
};

/// What a stress input does to a value, with a draw between 0 and 1 or with a factor.
enum class InputChange { mix_signs, make_negative, scale, add_noise };

/// The first holds zero, and the last what is not finite.
inline constexpr int binades = 2048;
struct Binade {
  double squares = 0;
  double count = 0;
};

/// Some rows of an output, and where their medians go.
struct RowsToSort {
  const double* exact;
  const double* moves;
  std::int64_t length;
  std::span<double> medians;
};

/// Each site has its own way for these, since they look at more than one element.
struct OwnLoops {
  /// Adds each square and a one to its exact value's binade, in one of `binade_tables` tables.
  void (*add_to_binades)(Doubles exact, const double* squares, Binade* tables);
  int binade_tables;
  /// The lower median of each row's sizes that move and are below `least_mask`; 0 if none is.
  void (*find_medians)(RowsToSort, double least_mask);
  /// Gives each element from `first` on its row's value.
  void (*spread_rows)(std::span<double> into, std::int64_t first, std::int64_t row_length,
                      const double* of_rows);
};

struct Loops {
  // inputs.hpp

  /// Of the finite values.
  Magnitude (*magnitude)(Doubles values);
  ValueRange (*range)(Doubles values);
  /// Those that are no whole numbers, or that need the last bit of the format.
  Count (*count_fractions)(Doubles values, FloatFormat);
  /// Moves each by `most` times its size, times its unit's place between -1 and 1. Null units
  /// are 1.
  void (*nudge)(std::span<double> values, const double* units, double most, double least_normal);
  void (*change)(std::span<double> values, InputChange, const double* units, double factor);

  // floats.hpp

  /// Adds the weighted squares of the differences that are finite.
  void (*add_squares)(std::span<double> sums, const double* one, const double* other,
                      double weight);
  /// Gives how many of the elements do not count.
  Count (*find_errors)(Elements, const double* values, ErrorRule, double* errors);
  /// These two give the squares of the first multiples, and the largest of the second.
  Magnitude (*by_tolerance)(Elements, Tolerance, double largest, Multiples);
  Magnitude (*by_rounding)(Elements, RoundingRule, Multiples);
  /// The squares are of the elements whose exact size is below `limit`.
  Norms (*norms)(Elements, double limit);

  // tolerances.hpp

  /// The format is the values' if they are narrow floats, and else has no bits.
  TallySums (*tally)(Doubles values, const double* expected, Tolerance, FloatFormat);
  /// The values whose error is finite and past the tolerance.
  Count (*count_apart)(Doubles values, const double* exact, Tolerance);
  /// The values that are neither NaN nor equal to the other.
  Count (*count_unequal)(Doubles values, const double* other);
  /// The values that could fail, although `gated` passed with `used` of the tolerance.
  Count (*count_unsure)(Doubles values, const double* gated, Tolerance, double used);

  // integers.hpp

  /// Zero only where the two are equal, or where one is just short of `mark` and the other is that.
  void (*subtract)(Wholes one, Wholes other, double mark, double* differences);
  /// Sets to zero the differences that are within the tolerance, or that do not count.
  Misses (*keep_misses)(std::span<double> differences, const double* exact, Tolerance,
                        bool is_stress);
  /// Sets to zero those where another result, which the value passes by `past`, is the same or lies
  /// further out. For the second, a miss may be `share` of its size or the typical one. Counts the
  /// rest.
  Count (*forgive)(std::span<double> misses, const double* past, const double* exact, double share,
                   double typical);

  OwnLoops own;
};

/// Every Gpu is one of these. Its loops run in order with its `widen`.
class GpuWithLoops : public Gpu {
 public:
  virtual const Loops& loops() const = 0;
};

/// On the host, for the best instruction set of this CPU.
const Loops& loops_at(Site site);

}  // namespace kernelproof
