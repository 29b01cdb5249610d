// The errors of one float output against its exact values, where those lie.
#pragma once

#include <functional>

#include "reference/judge/scales.hpp"
#include "reference/judge/spread.hpp"

namespace kernelproof {

/// How much of a Spread is wanted. The first wrong stretch gives a verdict, and only a failure's
/// message needs to know where the errors lie, which is found on the host.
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
  using Units = std::function<Magnitude(Stretch&, Elements, Multiples)>;

  ErrorRule rule_up_to(double largest_judged) const;
  Spread tally(Site site, const Attempt& attempt, Limits limits, const Units& units) const;

  DType dtype_;
  FloatFormat format_;
  std::int64_t row_;
  Tensor exact_;
  const Tensor* control_;
  bool is_stress_;
};

}  // namespace kernelproof
