#include "reference/declared/benchmark_gates.hpp"

#include <algorithm>
#include <cmath>

#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/tally.hpp"
#include "reference/judge/outputs.hpp"
#include "reference/judge/stress.hpp"
#include "reference/loops/surveys.hpp"

namespace kernelproof {
namespace {

using Judges = std::map<std::string, OutputJudge>;

// The absolute part follows the data: a fixed one would pass anything where values are small.
Finding compare_plainly(const DeclaredBuffer& declared, const Tensor& values,
                        const Tensor& expected, double relative) {
  const Tolerance allowed = declared.allowed
                                ? *declared.allowed
                                : Tolerance{relative * root_mean_square(expected), relative};
  Finding finding = tally_tensor(declared.buffer, values, expected, allowed);
  finding.tolerances[0].follows_data = !declared.allowed;
  return finding;
}

double plain_tolerance_of(const TwinOutputs& twin, DType dtype) {
  if (twin.computes_in.empty() || !is_float(dtype)) return plain_tolerance(dtype);
  return std::max(plain_tolerance(dtype),
                  plain_tolerance(twin.computes_in == "bf16" ? DType::bf16 : DType::f16));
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
    const double relative = std::max(plain_tolerance_of(twin, output.buffer.dtype),
                                     plain_tolerance_of(other, output.buffer.dtype));
    findings.push_back(compare_plainly(output, own, theirs, relative));
  }
  Finding finding = combine(findings);
  finding.accuracy = {};  // Nothing says which of the two is nearer to the truth.
  return finding;
}

Finding check_alone(const std::vector<DeclaredBuffer>& outputs, const TwinOutputs& twin) {
  for (const DeclaredBuffer& output : outputs) {
    const std::string& name = output.buffer.name;
    const Tensor& values = twin.tensors.at(name);
    if (is_all_poison(values)) return {false, name + " was never written"};
    if (range_of(values).numbers == static_cast<double>(values.size())) continue;
    std::int64_t first = 0;
    while (!std::isnan(values.get(first))) ++first;
    return {false, fmt::format("{}{} is nan", name, index_text(first, values.shape()))};
  }
  return {true, ""};
}

Finding own_check(const Oracle& oracle, const Evidence& evidence, const TwinOutputs& twin,
                  std::set<std::string>& read) {
  try {
    const std::string fault = oracle.check ? oracle.check(evidence, twin, read) : "";
    return {fault.empty(), fault};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const ResourceError&) {
    throw;
  } catch (const std::exception& error) {
    return {false, fmt::format("the check threw: {}", error.what())};
  }
}

// With `is_whole`, it is a mistake if an output is left to neither a judge nor the check.
Gate gate_by(const Judges& judges, const Oracle& oracle, bool is_whole) {
  return gate_each_twin("reference", [=](const Evidence& evidence, const TwinOutputs& twin) {
    std::set<std::string> read;
    const Finding own = own_check(oracle, evidence, twin, read);
    std::vector<Finding> findings;
    for (const Buffer& buffer : evidence.spec.buffers) {
      const std::string& name = buffer.name;
      if (judges.contains(name)) {
        findings.push_back(judges.at(name)(twin.tensors.at(name), twin.computes_in));
      } else if (is_whole && is_written(buffer.role) && own.passed && !read.contains(name)) {
        throw InputError(
            oracle.check
                ? fmt::format("no reference computes \"{}\", and the check does not read it", name)
                : fmt::format("it does not compute \"{}\"", name));
      }
    }
    findings.push_back(own);
    return combine(findings);
  });
}

// `usual` gives the reference's results on the inputs that a stress input was made from.
Judges judges_of(const Layout& layout, const std::shared_ptr<Expectation>& expectation,
                 const std::function<Tensors()>& usual = {}) {
  Judges judges;
  for (const DeclaredBuffer& output : written_buffers(layout)) {
    const std::string& name = output.buffer.name;
    if (!expectation->exact().contains(name)) continue;
    Standard standard{expectation, output.buffer, output.allowed};
    if (usual) {
      standard.growth = [=] {
        const double before = root_mean_square(usual().at(name));
        return before > 0 ? std::max(root_mean_square(expectation->exact().at(name)) / before, 1.0)
                          : 1.0;
      };
    }
    const bool is_rounded =
        is_float(output.buffer.dtype) && is_float(expectation->exact().at(name).dtype());
    judges[name] = output_judge(is_rounded ? float_judge : integer_judge, standard);
  }
  return judges;
}

bool has_finite_result(const Expectation& expectation) {
  return std::ranges::any_of(expectation.exact(),
                             [](const auto& result) { return has_finite_value(result.second); });
}

}  // namespace

Gate reference_gate(const LayoutOf& layout_of, const Oracle& oracle) {
  return {oracle.reference ? "reference" : "check", [=](const Evidence& evidence) {
            const auto expectation = std::make_shared<Expectation>(oracle, evidence.spec,
                                                                   evidence.inputs, Origin::given);
            return gate_by(judges_of(layout_of(evidence.spec), expectation), oracle, true)
                .check(evidence);
          }};
}

Gate first_rule_gate(const LayoutOf& layout_of, const Oracle& oracle) {
  return {"reference", [=](const Evidence& evidence) {
            const Tensors exact = oracle.reference(evidence.spec, evidence.inputs, Origin::given);
            Judges judges;
            for (DeclaredBuffer output : written_buffers(layout_of(evidence.spec))) {
              const Buffer buffer = output.buffer;
              if (!exact.contains(buffer.name)) continue;
              if (oracle.control && !is_float(buffer.dtype)) output.allowed.reset();
              judges[buffer.name] = [=](const Tensor& values, const std::string& /*computes_in*/) {
                return compare_plainly(output, values, exact.at(buffer.name),
                                       plain_tolerance(buffer.dtype));
              };
            }
            return gate_by(judges, oracle, true).check(evidence);
          }};
}

std::optional<Stress> gated_stress(const Layout& layout, Oracle oracle, const Case& spec,
                                   const Tensors& inputs, std::size_t kind) {
  std::optional<Stress> stress = stressed(layout, inputs, kind);
  if (!stress) return stress;
  const auto expectation =
      std::make_shared<Expectation>(oracle, spec, stress->inputs, Origin::changed);
  if (!has_finite_result(*expectation)) return std::nullopt;
  const auto usual = [=, kept = std::make_shared<Tensors>()] {
    return kept->empty() ? *kept = oracle.reference(spec, inputs, Origin::given) : *kept;
  };
  if (is_enlarged(*stress)) oracle.check = nullptr;  // Its own tolerances cannot grow.
  stress->gate = gate_by(judges_of(layout, expectation, usual), oracle, false);
  stress->advice = fmt::format("If such inputs cannot occur, mark {} with `{}`.",
                               fmt::join(stress->changed, " or "), oracle.as_given);
  return stress;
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
