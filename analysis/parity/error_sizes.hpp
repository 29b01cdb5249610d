// How large a tensor's errors are, in a way that a few huge activations do not sway.
#pragma once

#include <vector>

#include "analysis/parity/stored_tensors.hpp"

namespace kernelproof {

/// Each error is taken relative to its reference value plus the mean size of those around it.
/// Masks get 0, and what is not finite gets infinity.
void scaled_errors(std::span<const double> reference, std::span<const double> actual,
                   std::vector<double>& into);

/// A histogram of the scaled errors, without the masks.
class ErrorSizes {
 public:
  ErrorSizes(const TensorEntry& reference, const TensorEntry& actual,
             std::int64_t limit = INT64_MAX);

  std::int64_t count() const { return count_; }
  /// The error that only `rank` elements reach, to within 5%; never less than rounding to the
  /// actual side's type would give.
  double largest(std::int64_t rank) const;
  double median() const { return largest((count_ + 1) / 2); }

 private:
  std::vector<std::int64_t> bins_;
  std::int64_t count_ = 0;
  double roundoff_;
};

/// The part of a tensor whose errors pass the control's by the widest margin.
struct Excess {
  std::int64_t rank = 0;  ///< As for ErrorSizes::largest.
  double ratio = 0;
  double allowed_ratio = 0;
  double allowed_error = 0;
};
/// Looks at the median, and at the worst tenth, hundredth and so on, down to the worst element.
Excess largest_excess(const ErrorSizes& actual, const ErrorSizes& control);

}  // namespace kernelproof
