// The errors of one float output against its exact values, a piece at a time and on all cores.
#pragma once

#include <functional>

#include "reference/judge/float_loops.hpp"
#include "reference/judge/scales.hpp"

namespace kernelproof {

/// How much of a Spread is wanted. The first wrong piece gives a verdict, and only a failure's
/// message needs to know where the errors lie.
enum class Detail { verdict, figures, places };

struct Attempt {
  Tensor values;
  std::string computes_in;
  Detail detail = Detail::figures;
};

class FloatErrors {
 public:
  /// `control` may be null. On a stress input, the elements that overflow are not judged.
  FloatErrors(const Buffer& buffer, const Tensor& exact, const Tensor* control, bool is_stress);

  /// The output's, or a coarser one that the variant declares.
  FloatFormat declared_for(const Attempt& attempt) const;

  Spread by_tolerance(const Attempt& attempt, const Tolerance& stated) const;
  /// Without `scales`, only an element's own rounding and control count, which is stricter.
  Spread by_rounding(const Attempt& attempt, RoundingRule rule, Scales* scales) const;

  struct Size {
    double relative;  ///< The norm of the errors over that of the expected values.
    double largest;
  };
  /// Its norms leave out masks and overflows.
  Size size_of(const Tensor& values, double least_mask) const;

 private:
  using Units = std::function<Magnitude(std::int64_t first, Elements, Multiples)>;

  double error_of(double value, double exact) const;
  /// Returns how many of the elements count. Those past `largest` do not on a stress input.
  std::int64_t find_errors(const double* values, const Elements& of, double largest,
                           double* errors) const;
  Spread tally(const Attempt& attempt, Limits limits, const Units& units) const;

  DType dtype_;
  FloatFormat format_;
  std::int64_t row_;
  std::span<const double> exact_;
  const Tensor* control_;
  bool is_stress_;
};

}  // namespace kernelproof
