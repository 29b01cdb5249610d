// The reference's results on one set of inputs, and how far rounding can move them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/dtype.hpp"
#include "core/sites.hpp"
#include "reference/judge/oracle.hpp"

namespace kernelproof {

/// The format that a variant's `computes_in` names; none if that is empty. Throws InputError.
std::optional<FloatFormat> declared_format(const std::string& computes_in);

/// How each float input is moved: by up to `roundings` roundings of its type.
struct Nudge {
  int draw = 0;
  double roundings = 1;  ///< Its negative gives the opposite move.
  bool alike = false;    ///< All elements move by the same share, so that nothing averages out.
};

class Expectation {
 public:
  /// Throws what the reference throws, unless it may refuse the inputs: then `exact` is empty.
  Expectation(Oracle oracle, Case spec, Tensors inputs, Origin origin);

  /// A copy that is for one output, whose results it has at that site.
  Expectation moved(const std::string& output, Site site) const;

  const Oracle& oracle() const { return oracle_; }
  const Case& spec() const { return spec_; }
  Origin origin() const { return origin_; }
  /// Floats are in float64.
  const Tensors& exact() const { return exact_; }
  /// Null if there is none.
  const Tensor* control(const std::string& output) const;

  /// The coarsest type of the float inputs, if there are any.
  std::optional<DType> input_type() const;
  /// Whether some input is nudged by the rounding of 16 bits or fewer.
  bool has_narrow_nudges(const std::string& computes_in) const;
  /// The reference's results on nudged inputs; empty if it refuses them, or if nothing moves.
  Tensors nudged(const std::string& computes_in, const Nudge& nudge) const;
  /// The mean square of an output's moves over four nudges, which are made once for all outputs.
  const Tensor& moves(const std::string& output, const std::string& computes_in);

 private:
  FloatFormat nudge_format(DType input, const std::string& computes_in) const;
  Tensors compute(const Tensors& inputs, Origin origin) const;

  Oracle oracle_;
  Case spec_;
  Tensors inputs_;
  Origin origin_;
  Tensors exact_;
  Tensors control_;
  std::map<std::string, Tensors> moves_;
};

}  // namespace kernelproof
