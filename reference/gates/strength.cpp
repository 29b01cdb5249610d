// A decoy is a right twin's outputs with some of them replaced by what a kernel could leave without
// doing its work. Most are so far from the right values that no gate needs to be asked.
#include "reference/gates/strength.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/stretch.hpp"
#include "core/system/bytes.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/loops/loops.hpp"

namespace kernelproof {
namespace {

// With more outputs in doubt than this, a decoy replaces them all at once.
constexpr std::size_t most_single_decoys = 4;
constexpr std::size_t most_input_decoys = 4;
constexpr std::int64_t most_kept_elements = 1 << 22;

// Two values that both pass lie within twice the tolerance of each other.
bool is_surely_outside(const Tensor& values, const Tensor& gated,
                       const AppliedTolerance& tolerance) {
  if (tolerance.admits) return !tolerance.admits(values);
  const auto [absolute, relative] = tolerance.allowed;
  for (std::int64_t i = 0; tolerance.whole && i < values.size(); ++i) {
    const double value = values.get(i);
    const double right = gated.get(i);
    if (value == right) continue;
    if (!std::isfinite(value - right)) return true;
    const double largest_expected = (std::abs(right) + absolute) / (1 - relative);
    if (relative < 1 && std::abs(value - right) > 2 * (absolute + relative * largest_expected))
      return true;
  }
  return false;
}

// Where a decoy is not known it gets the right values, so a weak proof is never missed.
Tensor completed(const Tensor& beginning, const Tensor& right) {
  if (beginning.size() == right.size()) return beginning.reshaped(right.shape());
  Tensor whole(right.dtype(), right.shape());
  copy_bytes(whole.bytes().data(), right.bytes());
  copy_bytes(whole.bytes().data(), beginning.bytes());
  return whole;
}

class Decoys {
 public:
  using Make = std::function<std::optional<Tensor>(const Buffer&)>;

  Decoys(const Evidence& evidence, const TwinOutputs& right, const std::vector<GateRecord>& gates,
         ProofRecord& proof)
      : evidence_(evidence),
        right_(right),
        tolerances_(tolerances_of(gates, right.tensors)),
        proof_(proof) {}

  bool rejects_nan(const Buffer& buffer) const {
    const AppliedTolerance* tolerance = find_named(tolerances_, buffer.name);
    return is_float(buffer.dtype) && tolerance != nullptr && tolerance->whole;
  }

  // A decoy that is the exact answer shows nothing about a gate. If it is the answer for every
  // output, though, the fixture needs no work, unless the work is to copy an input.
  void offer(Weakness kind, const std::string& what, const Make& make, bool may_be_right = false) {
    Tensors in_doubt;
    bool all_right = !may_be_right;
    for (const Buffer& buffer : evidence_.spec.buffers) {
      if (!is_written(buffer.role)) continue;
      const std::optional<Tensor> decoy = make(buffer);
      const Tensor& right = right_.tensors.at(buffer.name);
      const AppliedTolerance* tolerance = find_named(tolerances_, buffer.name);
      if (!decoy || (tolerance != nullptr && is_surely_outside(*decoy, right, *tolerance))) {
        all_right = false;
        continue;
      }
      const Tensor values = completed(decoy->converted(buffer.dtype), right);
      if (same_bits(values, right) && (tolerance == nullptr || tolerance->used == 0)) continue;
      all_right = false;
      in_doubt[buffer.name] = values;
    }
    if (all_right) return proof_.add_weak(point(kind, what, ""));
    if (in_doubt.size() > most_single_decoys) return add(point(kind, what, ""), in_doubt);
    for (const auto& [name, values] : in_doubt) add(point(kind, what, name), {{name, values}});
  }

  void judge(const Problem& problem) {
    for (const Gate& gate : problem.gates) {
      const std::vector<bool> passed = passes(gate, decoys_);
      for (std::size_t i = passed.size(); i-- > 0;) {
        if (passed[i]) continue;
        decoys_.erase(decoys_.begin() + static_cast<std::ptrdiff_t>(i));
        points_.erase(points_.begin() + static_cast<std::ptrdiff_t>(i));
      }
    }
    for (const WeakPoint& each : points_) proof_.add_weak(each);
  }

 private:
  static WeakPoint point(Weakness kind, const std::string& what, const std::string& buffer) {
    return weak_point(
        kind, "", buffer,
        fmt::format("{} would pass for {}", what, buffer.empty() ? "the outputs" : buffer));
  }

  void add(const WeakPoint& weak, Tensors replaced) {
    if (find_named(proof_.weak, weak.name) != nullptr) return;
    replaced.insert(right_.tensors.begin(), right_.tensors.end());
    decoys_.emplace_back(right_).tensors = std::move(replaced);
    points_.push_back(weak);
  }

  // All at once, so that a reference is computed once. A gate that throws has not passed the decoy.
  std::vector<bool> passes(const Gate& gate, const std::vector<TwinOutputs>& decoys) const {
    std::vector<bool> passed(decoys.size());
    if (decoys.empty()) return passed;
    try {
      const std::vector<Finding> findings = gate.check({evidence_.spec, evidence_.inputs, decoys});
      for (std::size_t i = 0; i < decoys.size(); ++i) passed[i] = findings.at(i).passed;
    } catch (const ResourceError&) {
      throw;
    } catch (const std::exception&) {
      for (std::size_t i = 0; decoys.size() > 1 && i < decoys.size(); ++i)
        passed[i] = passes(gate, {decoys[i]})[0];
    }
    return passed;
  }

  const Evidence& evidence_;
  const TwinOutputs& right_;
  std::vector<AppliedTolerance> tolerances_;
  ProofRecord& proof_;
  std::vector<TwinOutputs> decoys_;
  std::vector<WeakPoint> points_;  // What each decoy would show.
};

std::optional<Tensor> input_of_size(const Evidence& evidence, const Buffer& output,
                                    std::size_t place) {
  for (const Buffer& input : evidence.spec.buffers) {
    if (is_read(input.role) && input.role != Role::constant && input.name != output.name &&
        element_count(input.shape) == element_count(output.shape) && place-- == 0) {
      return evidence.inputs.at(input.name);
    }
  }
  return std::nullopt;
}

void try_decoys(const Problem& problem, const Evidence& evidence, const TwinOutputs& right,
                const std::vector<GateRecord>& gates, const EarlierOutput& earlier,
                ProofRecord& proof) {
  Decoys decoys(evidence, right, gates, proof);
  const auto full_of = [&](std::byte value, const Buffer& buffer) {
    return filled(buffer.dtype, buffer.shape, value, site_of(right.tensors.at(buffer.name)));
  };
  decoys.offer(Weakness::zeros_pass, "zeros", std::bind_front(full_of, std::byte{0}));
  decoys.offer(Weakness::untouched_passes, "an untouched buffer", [&](const Buffer& buffer) {
    if (buffer.role == Role::inout) return std::optional(evidence.inputs.at(buffer.name));
    if (decoys.rejects_nan(buffer)) return std::optional<Tensor>();
    return std::optional(full_of(poison_byte, buffer));
  });
  for (std::size_t place = 0; place < most_input_decoys; ++place) {
    decoys.offer(
        Weakness::input_passes, "a copy of an input",
        [&](const Buffer& buffer) { return input_of_size(evidence, buffer, place); }, true);
  }
  if (earlier) {
    decoys.offer(Weakness::stale_passes, "the other fixture's result",
                 [&](const Buffer& buffer) { return earlier(right.twin, buffer); });
  }
  decoys.judge(problem);
}

}  // namespace

std::vector<AppliedTolerance> tolerances_of(const std::vector<GateRecord>& gates,
                                            const Tensors& tensors) {
  std::vector<AppliedTolerance> found;
  for (const GateRecord& gate : gates) {
    for (const AppliedTolerance& tolerance : gate.finding.tolerances) {
      if (tensors.contains(tolerance.name) && find_named(found, tolerance.name) == nullptr)
        found.push_back(tolerance);
    }
  }
  return found;
}

Tensors enough_for_decoy(Tensors outputs, const std::vector<GateRecord>& gates) {
  for (const AppliedTolerance& tolerance : tolerances_of(gates, outputs)) {
    Tensor& output = outputs.at(tolerance.name);
    if (!tolerance.whole || tolerance.admits || output.size() <= most_kept_elements) continue;
    Tensor beginning(output.dtype(), {most_kept_elements});
    copy_bytes(beginning.bytes().data(), output.bytes().first(beginning.bytes().size()));
    output = beginning;
  }
  return outputs;
}

bool is_surely_within(const Tensor& values, const Tensor& gated,
                      const AppliedTolerance& tolerance) {
  if (tolerance.admits) return tolerance.admits(values);
  return !any_stretch(site_of(values), values.size(), [&](Stretch& at) {
    const Loops& loops = loops_at(at.site());
    return loops
               .count_unsure(at.read(values), at.read(gated).data(), tolerance.allowed,
                             tolerance.used)
               .count > 0;
  });
}

void judge_strength(const Problem& problem, const Evidence& evidence, const GateResults& results,
                    const EarlierOutput& earlier, ProofRecord& proof) {
  proof.held_to.clear();
  for (const Gate& gate : problem.gates) proof.held_to.push_back(gate.name);
  if (problem.has_check) proof.held_to.emplace_back("check");
  if (problem.variants_agree) proof.held_to.emplace_back("variants_agree");
  if (problem.task_graph) proof.held_to.emplace_back("trace");
  // Without a reference, no twin is judged by itself. And the rounding of a decoy is costly to
  // judge, while one that a kernel could leave must pass on the last fixture too.
  bool tried = !problem.has_reference || (problem.stress && !earlier);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const TwinOutputs& twin = evidence.twins[i];
    const bool passed = first_failure(results[i]) == nullptr;
    for (const AppliedTolerance& tolerance : tolerances_of(results[i], twin.tensors)) {
      if (find_named(proof.tolerances, tolerance.name) == nullptr)
        proof.tolerances.emplace_back(tolerance).admits = nullptr;
      if (!passed || !problem.has_reference || tolerance.past_rounding == 0) continue;
      proof.add_weak(weak_point(
          Weakness::past_rounding, twin.variant, tolerance.name,
          fmt::format(
              "{} passes, but its error in {} is {:.1f} times what rounding the reference gives",
              twin.variant, tolerance.name, tolerance.past_rounding)));
    }
    if (passed && !std::exchange(tried, true))
      try_decoys(problem, evidence, twin, results[i], earlier, proof);
  }
}

}  // namespace kernelproof
