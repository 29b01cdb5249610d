#include <algorithm>
#include <cmath>
#include <limits>

#include <kernelproof/problem.hpp>

#include "core/dtype.hpp"
#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"

namespace kernelproof {
namespace {

template <class T>
const T& parameter_of(const Case& spec, const std::string& name, const char* kind) {
  const auto found = spec.parameters.find(name);
  const T* value = found != spec.parameters.end() ? std::get_if<T>(&found->second) : nullptr;
  if (value == nullptr) {
    throw InputError(fmt::format("the case {} has no {} parameter \"{}\"", spec.name, kind, name));
  }
  return *value;
}

bool same_outputs(const TwinOutputs& a, const TwinOutputs& b) {
  return a.variant == b.variant &&
         std::ranges::equal(a.tensors, b.tensors, [](const auto& left, const auto& right) {
           return left.first == right.first && same_bits(left.second, right.second);
         });
}

// The mean square of the error that rounding a value of this size to a 16-bit float gives.
double rounding_square(DType dtype, double value) {
  const FloatFormat format = float_format(dtype);
  const int power = std::max(std::ilogb(value), format.least_exponent);
  return std::ldexp(1.0 / 12, 2 * (power - format.fraction_bits));
}

}  // namespace

std::int64_t Case::integer(const std::string& parameter) const {
  return parameter_of<std::int64_t>(*this, parameter, "integer");
}

const std::string& Case::text(const std::string& parameter) const {
  return parameter_of<std::string>(*this, parameter, "text");
}

const Buffer& Case::buffer(const std::string& buffer_name) const {
  const auto found = std::ranges::find(buffers, buffer_name, &Buffer::name);
  if (found != buffers.end()) return *found;
  std::vector<std::string> names;
  for (const Buffer& candidate : buffers) names.push_back(candidate.name);
  throw InputError(
      fmt::format("there is no buffer \"{}\"; the buffers are {}", buffer_name, list_text(names)));
}

Gate gate_each_twin(std::string name,
                    std::function<Finding(const Evidence&, const TwinOutputs&)> check) {
  return {std::move(name), [check = std::move(check)](const Evidence& evidence) {
            std::vector<Finding> findings;
            for (const TwinOutputs& twin : evidence.twins) {
              const bool repeat =
                  !findings.empty() && same_outputs(twin, evidence.twins[findings.size() - 1]);
              findings.push_back(repeat ? Finding(findings.back()) : check(evidence, twin));
            }
            return findings;
          }};
}

ErrorTally::ErrorTally(std::string buffer, Shape shape, Tolerance tolerance)
    : buffer_(std::move(buffer)), shape_(std::move(shape)), tolerance_(tolerance) {}

ErrorTally::ErrorTally(const Buffer& buffer, Tolerance tolerance)
    : buffer_(buffer.name),
      shape_(buffer.shape),
      tolerance_(tolerance),
      dtype_(buffer.dtype),
      is_narrow_(is_float(dtype_) && dtype_bytes(dtype_) <= 2) {}

void ErrorTally::add(std::int64_t index, double value, double expected) {
  ++count_;
  const bool finite = std::isfinite(value) && std::isfinite(expected);
  if (finite) {
    squares_ += (value - expected) * (value - expected);
    expected_squares_ += expected * expected;
  }
  if (finite && is_narrow_) {
    const double rounding = rounding_square(dtype_, expected);
    rounding_squares_ += rounding;
    rounding_fourths_ += rounding * rounding;
  }
  if (value == expected) return;
  const double error =
      finite ? std::abs(value - expected) : std::numeric_limits<double>::infinity();
  const double allowed =
      finite ? tolerance_.absolute + tolerance_.relative * std::abs(expected) : 0;
  finding_.max_error = std::max(finding_.max_error, error);
  if (!finite || error > finding_.tolerance_used * allowed)
    finding_.tolerance_used = error / allowed;
  if (error <= allowed || misses_++ > 0) return;
  finding_.message =
      fmt::format("{}{} is {:.9g}, expected {:.9g}", buffer_, index_text(index, shape_),
                  std::isnan(value) ? std::abs(value) : value, expected);
}

Finding ErrorTally::finding() const {
  Finding result = finding_;
  result.passed = misses_ == 0;
  if (!result.passed) result.message += fmt::format(" ({} of {} values are off)", misses_, count_);
  result.accuracy.error = squares_ > 0 ? std::sqrt(squares_ / expected_squares_) : 0;
  // An honest kernel rounds a few times. Where few values carry the sum, chance adds as much again.
  const double ratio = std::sqrt(squares_ / rounding_squares_);
  const double limit = 3 * (1 + std::sqrt(rounding_fourths_) / rounding_squares_);
  result.tolerances = {{.name = buffer_,
                        .allowed = tolerance_,
                        .whole = count_ == element_count(shape_),
                        .used = result.tolerance_used,
                        .past_rounding = is_narrow_ && ratio > limit ? ratio : 0}};
  return result;
}

Finding combine(const std::vector<Finding>& findings) {
  Finding result{true, ""};
  for (const Finding& finding : findings) {
    if (result.passed && !finding.passed) result.message = finding.message;
    result.passed = result.passed && finding.passed;
    result.max_error = std::max(result.max_error, finding.max_error);
    result.tolerance_used = std::max(result.tolerance_used, finding.tolerance_used);
    result.accuracy = {std::fmax(result.accuracy.error, finding.accuracy.error),
                       std::fmax(result.accuracy.control_error, finding.accuracy.control_error)};
    result.tolerances.insert(result.tolerances.end(), finding.tolerances.begin(),
                             finding.tolerances.end());
  }
  return result;
}

}  // namespace kernelproof
