#include "reference/gates/gates.hpp"

#include <algorithm>
#include <map>

#include "core/text/text.hpp"
#include "reference/gates/user_code.hpp"

namespace kernelproof {
namespace {

// Compares the outputs that both have: a variant may have some of its own.
std::string disagreement(const TwinOutputs& a, const TwinOutputs& b) {
  for (const auto& [name, tensor] : a.tensors) {
    const auto other = b.tensors.find(name);
    if (other == b.tensors.end() || other->second.shape() != tensor.shape() ||
        other->second.dtype() != tensor.dtype()) {
      continue;
    }
    const std::string where = describe_bit_difference(name, tensor, other->second);
    if (!where.empty()) return fmt::format("differs from {}: {}", b.twin, where);
  }
  return "";
}

void judge_group(const std::string& gate, const Evidence& evidence,
                 const std::vector<std::size_t>& group, GateResults& results) {
  if (group.size() < 2) return;
  std::map<std::size_t, std::size_t> allies;
  std::map<std::size_t, std::string> complaints;
  std::size_t most = 0;
  for (const std::size_t twin : group) {
    for (const std::size_t other : group) {
      std::string difference = disagreement(evidence.twins[twin], evidence.twins[other]);
      if (difference.empty()) {
        most = std::max(most, ++allies[twin]);
      } else {
        complaints.try_emplace(twin, std::move(difference));
      }
    }
  }
  const auto leaders =
      std::ranges::count_if(group, [&](auto twin) { return allies[twin] == most; });
  for (const std::size_t twin : group) {
    const bool passed = allies[twin] == most && static_cast<std::size_t>(leaders) <= most;
    results[twin].push_back({gate, {passed, passed ? "" : complaints[twin]}});
  }
}

void judge_agreement(const std::string& gate, bool by_variant, const Evidence& evidence,
                     GateResults& results) {
  std::map<std::string, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < evidence.twins.size(); ++i) {
    const TwinOutputs& twin = evidence.twins[i];
    if (twin.deterministic && first_failure(results[i]) == nullptr) {
      groups[by_variant ? twin.variant : ""].push_back(i);
    }
  }
  for (const auto& group : groups) judge_group(gate, evidence, group.second, results);
}

}  // namespace

GateResults run_gates(const Problem& problem, const Evidence& evidence) {
  return run_gates(problem, problem.gates, evidence);
}

GateResults run_gates(const Problem& problem, const std::vector<Gate>& gates,
                      const Evidence& evidence) {
  GateResults results(evidence.twins.size());
  if (results.empty()) return results;
  for (const Gate& gate : gates) {
    const auto findings = call_user_code(problem, "the gate " + gate.name, [&] {
      auto found = gate.check(evidence);
      if (found.size() != results.size()) {
        throw InputError(
            fmt::format("it gave {} findings for {} twins", found.size(), results.size()));
      }
      return found;
    });
    for (std::size_t i = 0; i < results.size(); ++i) results[i].push_back({gate.name, findings[i]});
  }
  judge_agreement("twins_agree", true, evidence, results);
  if (problem.variants_agree) judge_agreement("variants_agree", false, evidence, results);
  return results;
}

const GateRecord* first_failure(const std::vector<GateRecord>& gates) {
  const auto failed = std::ranges::find_if(gates, [](auto& gate) { return !gate.finding.passed; });
  return failed == gates.end() ? nullptr : &*failed;
}

std::string describe_bit_difference(const std::string& name, const Tensor& a, const Tensor& b) {
  if (same_bits(a, b)) return "";
  const auto at = std::ranges::mismatch(a.bytes(), b.bytes()).in1 - a.bytes().begin();
  const std::int64_t index = at / static_cast<std::int64_t>(dtype_bytes(a.dtype()));
  return fmt::format("element {} of {} is {:.9g}, not {:.9g}", index, name, a.get(index),
                     b.get(index));
}

void share_equal_outputs(Tensors& outputs, const std::vector<TwinOutputs>& earlier) {
  for (auto& [name, tensor] : outputs) {
    for (const TwinOutputs& other : earlier) {
      const auto found = other.tensors.find(name);
      if (found != other.tensors.end() && same_bits(tensor, found->second)) {
        tensor = found->second;
        break;
      }
    }
  }
}

}  // namespace kernelproof
