#include "reference/declared/benchmark_gates.hpp"

#include <algorithm>
#include <cmath>

#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

double usual_relative_tolerance(DType dtype) {
  switch (dtype) {
    case DType::f8e4m3: return 0.125;
    case DType::f8e5m2: return 0.25;
    case DType::f16: return 2e-3;
    case DType::bf16: return 1.6e-2;
    case DType::f32: return 2e-5;
    case DType::f64: return 1e-12;
    default: return 0;
  }
}

// The absolute part follows the data: a fixed one would pass anything where values are small.
Tolerance usual_tolerance(DType dtype, std::span<const double> expected) {
  double squares = 0;
  for (const double value : expected) squares += std::isfinite(value) ? value * value : 0;
  const double typical = std::sqrt(squares / static_cast<double>(expected.size()));
  const double relative = usual_relative_tolerance(dtype);
  return {std::isfinite(typical) ? relative * typical : 0, relative};
}

Finding compare(const DeclaredBuffer& declared, const Tensor& values,
                std::span<const double> expected) {
  const Buffer& buffer = declared.buffer;
  ErrorTally tally(buffer,
                   declared.allowed ? *declared.allowed : usual_tolerance(buffer.dtype, expected));
  for (std::int64_t i = 0; i < values.size(); ++i) tally.add(i, values.get(i), expected[i]);
  Finding finding = tally.finding();
  finding.tolerances[0].follows_data = !declared.allowed;
  return finding;
}

std::vector<DeclaredBuffer> written_buffers(const Layout& layout) {
  std::vector<DeclaredBuffer> written(layout.buffers().begin(), layout.buffers().end());
  std::erase_if(written, [](const DeclaredBuffer& each) { return !is_written(each.buffer.role); });
  return written;
}

Finding compare_twins(const std::vector<DeclaredBuffer>& outputs, const TwinOutputs& twin,
                      const TwinOutputs& other) {
  std::vector<Finding> findings;
  for (const DeclaredBuffer& output : outputs) {
    const Tensor& own = twin.tensors.at(output.buffer.name);
    const Tensor& theirs = other.tensors.at(output.buffer.name);
    if (&twin != &other && same_bits(own, theirs)) continue;  // Its own gives the tolerance.
    const Tensor expected = theirs.converted(DType::f64);
    findings.push_back(compare(output, own, expected.values<double>()));
  }
  return combine(findings);
}

Finding check_alone(const std::vector<DeclaredBuffer>& outputs, const TwinOutputs& twin) {
  for (const DeclaredBuffer& output : outputs) {
    const std::string& name = output.buffer.name;
    const Tensor& values = twin.tensors.at(name);
    const auto bytes = values.bytes();
    if (std::ranges::count(bytes, poison_byte) == std::ssize(bytes)) {
      return {false, name + " was never written"};
    }
    for (std::int64_t i = 0; i < values.size(); ++i) {
      if (std::isnan(values.get(i)))
        return {false, fmt::format("{}{} is nan", name, index_text(i, values.shape()))};
    }
  }
  return {true, ""};
}

Finding own_check(const OwnCheck& check, Values& inputs, Values& outputs) {
  try {
    const std::string fault = check(inputs, outputs);
    return {fault.empty(), fault};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return {false, fmt::format("the check threw: {}", error.what())};
  }
}

}  // namespace

Array::Array(std::string name, Tensor values)
    : name_(std::move(name)),
      tensor_(std::move(values)),
      values_(tensor_.values<double>().data()) {}

void Array::throw_out_of_range(std::int64_t index) const {
  throw InputError(fmt::format("it reaches element {} of \"{}\", which has {} ({})", index, name_,
                               size(), shape_text(shape())));
}

const Array& Values::operator[](const std::string& name) {
  if (const auto found = arrays_.find(name); found != arrays_.end()) return found->second;
  const Buffer& buffer = evidence_.spec.buffer(name);
  Tensor values(DType::f64, buffer.shape);
  const bool is_result = twin_ != nullptr && is_written(buffer.role);
  if (is_result || is_read(buffer.role)) {
    const Tensor& given = is_result ? twin_->tensors.at(name) : evidence_.inputs.at(name);
    for (std::int64_t i = 0; double& value : values.values<double>()) value = given.get(i++);
  }
  return arrays_.try_emplace(name, name, values).first->second;
}

Gate reference_gate(const LayoutOf& layout_of, const std::function<void(Values&)>& reference,
                    const OwnCheck& check) {
  const auto judge_all = [=](const Evidence& evidence) {
    const std::vector<DeclaredBuffer> outputs = written_buffers(layout_of(evidence.spec));
    Values expected(evidence);
    if (reference) reference(expected);
    const auto judge = [&](const Evidence&, const TwinOutputs& twin) {
      Values before(evidence);
      Values after(evidence, twin);
      const Finding own = check ? own_check(check, before, after) : Finding{true, ""};
      std::vector<Finding> findings;
      for (const DeclaredBuffer& output : outputs) {
        const std::string& name = output.buffer.name;
        if (expected.was_used(name)) {
          findings.push_back(compare(output, twin.tensors.at(name), expected[name]));
        } else if (own.passed && !after.was_used(name)) {
          throw InputError(
              check ? fmt::format("no reference computes \"{}\", and the check does not read it",
                                  name)
                    : fmt::format("it does not compute \"{}\"", name));
        }
      }
      findings.push_back(own);
      return combine(findings);
    };
    return gate_each_twin("", judge).check(evidence);
  };
  return {reference ? "reference" : "check", judge_all};
}

Gate consensus_gate(LayoutOf layout_of) {
  return {"consensus", [layout_of = std::move(layout_of)](const Evidence& evidence) {
            const std::vector<DeclaredBuffer> outputs = written_buffers(layout_of(evidence.spec));
            std::vector<Finding> findings;
            std::vector<std::size_t> voters;
            for (const TwinOutputs& twin : evidence.twins) {
              findings.push_back(check_alone(outputs, twin));
              if (findings.back().passed) voters.push_back(findings.size() - 1);
            }
            for (const std::size_t i : voters) {
              std::vector<Finding> allies;
              Finding dissent;
              for (const std::size_t other : voters) {
                Finding found = compare_twins(outputs, evidence.twins[i], evidence.twins[other]);
                found.message =
                    fmt::format("differs from {}: {}", evidence.twins[other].twin, found.message);
                (found.passed ? allies.emplace_back() : dissent) = found;
              }
              findings[i] = 2 * allies.size() > voters.size() ? combine(allies) : dissent;
            }
            return findings;
          }};
}

}  // namespace kernelproof
