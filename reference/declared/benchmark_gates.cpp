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
  ErrorTally tally(buffer.name, buffer.shape,
                   declared.allowed ? *declared.allowed : usual_tolerance(buffer.dtype, expected));
  for (std::int64_t i = 0; i < values.size(); ++i) tally.add(i, values.get(i), expected[i]);
  return tally.finding();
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
    if (same_bits(own, theirs)) continue;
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
    if (std::ranges::count(bytes, std::byte{0xFF}) == std::ssize(bytes)) {
      return {false, name + " was never written"};
    }
    for (std::int64_t i = 0; i < values.size(); ++i) {
      if (std::isnan(values.get(i)))
        return {false, fmt::format("{}{} is nan", name, index_text(i, values.shape()))};
    }
  }
  return {true, ""};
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
  if (is_read(buffer.role)) {
    const Tensor& given = evidence_.inputs.at(name);
    for (std::int64_t i = 0; double& value : values.values<double>()) value = given.get(i++);
  }
  return arrays_.try_emplace(name, name, values).first->second;
}

Gate reference_gate(LayoutOf layout_of, std::function<void(Values&)> reference) {
  return {"reference", [layout_of = std::move(layout_of),
                        reference = std::move(reference)](const Evidence& evidence) {
            const std::vector<DeclaredBuffer> outputs = written_buffers(layout_of(evidence.spec));
            Values values(evidence);
            reference(values);
            for (const DeclaredBuffer& output : outputs) {
              if (values.was_used(output.buffer.name)) continue;
              throw InputError(fmt::format("it does not compute \"{}\"", output.buffer.name));
            }
            const auto judge = [&](const Evidence&, const TwinOutputs& twin) {
              std::vector<Finding> findings;
              for (const DeclaredBuffer& output : outputs) {
                const std::string& name = output.buffer.name;
                findings.push_back(compare(output, twin.tensors.at(name), values[name]));
              }
              return combine(findings);
            };
            return gate_each_twin("", judge).check(evidence);
          }};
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
