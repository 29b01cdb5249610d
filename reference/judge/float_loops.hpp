// The judge's arithmetic on a piece of float64 elements, by vectors. All arrays of a call have the
// length of its span.
#pragma once

#include <span>

#include "core/dtype.hpp"
#include "reference/judge/spread.hpp"

namespace kernelproof {

struct Magnitude {
  double squares = 0;
  double largest = 0;
};

/// The last three may be null, for zeros.
struct Elements {
  std::span<const double> exact;
  const double* errors = nullptr;
  const double* control = nullptr;
  const double* moves = nullptr;
  const double* medians = nullptr;  ///< Each one's row's.
};

struct RoundingRule {
  FloatFormat format;  ///< The precision that it is judged at.
  double largest;      ///< Of the output's type.
  Limits limits;
  double floor;                    ///< This share of the size and the median is always allowed.
  const Tolerance* forgiven;       ///< An error within it counts as none. May be null.
  const double* pooled = nullptr;  ///< A mean square for each binade. May be null.
};

/// Each error over what explains it. The two differ if a floor under its scale applies.
struct Multiples {
  double* of_mean;
  double* of_worst;
};

/// Of the errors and of the expected values.
struct Norms {
  Magnitude errors;
  double sizes = 0;
};

struct FloatLoops {
  /// Of the finite values.
  Magnitude (*magnitude)(std::span<const double> values);
  /// Moves each by `most` times its size, times its unit's place between -1 and 1.
  void (*nudge)(std::span<double> values, const double* units, double most, double least_normal);
  /// Adds the weighted squares of the differences that are finite.
  void (*add_squares)(std::span<double> sums, const double* one, const double* other,
                      double weight);

  /// The differences, with zero for those below `flushed`. Returns false if it may not be as
  /// simple: an exact value is past `largest`, or a value or a control's is not finite.
  bool (*plain_errors)(const double* values, const Elements&, double largest, double flushed,
                       double* errors);
  /// These give the squares of the first multiples, and the largest of the second.
  Magnitude (*by_tolerance)(const Elements&, Tolerance, double largest, Multiples);
  Magnitude (*by_rounding)(const Elements&, const RoundingRule&, Multiples);
  /// The squares are of the elements whose exact size is below `limit`.
  Norms (*norms)(const Elements&, double limit);
};

/// For the best instruction set of this CPU.
const FloatLoops& float_loops();

}  // namespace kernelproof
