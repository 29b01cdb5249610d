#include <algorithm>
#include <cmath>

#include <kernelproof/problem.hpp>

#include "core/text/text.hpp"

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
