// The one comparison of tensors, for the per-layer gates and for `gate`. docs/guides/gates.md
// defines its figures.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include <kernelproof/problem.hpp>

namespace kernelproof {

/// With nothing set, the usual tolerance of the coarser of the two types.
struct Criterion {
  bool exact = false;
  std::optional<Tolerance> tolerance;
  std::optional<double> min_psnr_db;
  double max_error_share = INFINITY;  ///< With a PSNR: the largest error over the peak.
  bool masks = true;                  ///< See is_mask.
  /// The last axis holds complex numbers. Each part's tolerance follows the larger of the two.
  bool is_complex = false;

  bool is_default() const { return !exact && !tolerance && !min_psnr_db; }
};

/// A reference value that stands for "not attended to". Any value up to -65504 matches it.
inline constexpr double half_mask = -65504;
inline constexpr double wide_mask = -9.9e8;  ///< Or less; -1e9 rounds to this side of it in bf16.
inline bool is_mask(double reference) { return reference == half_mask || reference <= wide_mask; }

/// What an element of two float tensors is held to; infinite under a PSNR.
Tolerance tolerance_for(DType reference, DType actual, const Criterion& criterion);
/// An error this large is what zeros would have.
inline constexpr double hopeless_relative_l2 = 0.5;

struct TensorFigures {
  std::string name;
  bool passed = false;
  std::string message;  ///< What is wrong, and where.
  bool zero_reference = false;
  std::int64_t elements = 0;
  std::int64_t differing = 0;
  std::int64_t first_differing = -1;
  double max_abs = NAN;
  double exact_pct = NAN;
  double within_1ulp_pct = NAN;
  double within_4ulp_pct = NAN;
  double max_ulp = NAN;
  double psnr_db = NAN;  ///< Infinite if there is no error.
  double finite_pct = NAN;
  double reference_rms = NAN;
  double tolerance_used = 0;
  double relative_l2 = NAN;
  double cosine = NAN;
  std::int64_t masks = 0;
  bool hopeless = false;  ///< Its relative L2 error is, and not because the reference underflows.
  double over_control = NAN;  ///< Its median error over a control's, if it was held to one.

  /// Its message begins with the name.
  Finding finding() const;
};

/// Takes two tensors of one shape piece by piece, in constant memory.
class TensorComparer {
 public:
  TensorComparer(DType reference, DType actual, Shape shape, Criterion criterion);

  /// The next elements of each, equally many.
  void add(std::span<const std::byte> reference, std::span<const std::byte> actual);
  /// Takes over what another has found in the elements that follow this one's.
  void append(const TensorComparer& later);
  TensorFigures figures(const std::string& name) const;

  /// What is summed over elements. Masks and non-finite values add no error.
  struct Totals {
    double differing = 0;
    double misses = 0;  ///< Past the tolerance, or unlike a mask or an infinity of the reference.
    double non_finite = 0;
    double unbounded = 0;  ///< Misses whose error is not finite.
    double measured = 0;
    double past_1ulp = 0;
    double past_4ulp = 0;
    double squares = 0;
    double reference_squares = 0;
    double cross = 0;  ///< The reference times the signed error.
    double masks = 0;
    double max_abs = 0;
    double max_ulp = 0;
    double peak = 0;
    double tolerance_used = 0;
  };

 private:
  struct Element {
    std::int64_t index = -1;
    double reference = 0;
    double actual = 0;
  };
  std::string describe(const Element& element) const;

  DType reference_;
  DType actual_;
  Shape shape_;
  Criterion criterion_;
  std::int64_t count_ = 0;
  Totals totals_;
  Element first_differing_;
  Element first_miss_;
  Element worst_;
};

TensorFigures unlike_shapes(const std::string& name, const Shape& reference, const Shape& actual);
/// Unlike shapes fail.
TensorFigures compare_tensors(const std::string& name, const Tensor& reference,
                              const Tensor& actual, const Criterion& criterion);

/// "[3, 17]".
std::string index_text(std::int64_t index, const Shape& shape);

}  // namespace kernelproof
