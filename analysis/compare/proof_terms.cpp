#include "analysis/compare/proof_terms.hpp"

#include <algorithm>

#include "analysis/summary/proof.hpp"
#include "core/text/text.hpp"
#include "reference/judge/expectation.hpp"

namespace kernelproof {
namespace {

// An absolute part that follows the data differs from seed to seed.
bool is_looser(const AppliedTolerance& now, const AppliedTolerance& base) {
  constexpr double rounding = 1 + 1e-9;
  return now.allowed.relative > base.allowed.relative * rounding ||
         (!(now.follows_data && base.follows_data) &&
          now.allowed.absolute > base.allowed.absolute * rounding);
}

std::string tolerance_text(const Tolerance& allowed) {
  return fmt::format("(absolute {:.3g}, relative {:.3g})", allowed.absolute, allowed.relative);
}

int fraction_bits(const std::string& computes_in) {
  return declared_format(computes_in).value_or(float_format(DType::f64)).fraction_bits;
}

bool has_weakness(const ProofTerms& terms, Weakness kind) {
  return std::ranges::count(terms.weak, kind, &WeakPoint::kind) > 0;
}

}  // namespace

ProofTerms proof_terms(const CaseRecord& record, const TwinRecord& twin) {
  ProofTerms terms{record.proof.timed_calls_checked, record.proof.tolerances, weak_points(record),
                   record.proof.held_to};
  for (const Buffer& buffer : record.problem.spec.buffers) {
    if (find_named(terms.tolerances, buffer.name) != nullptr)
      terms.types[buffer.name] = buffer.dtype;
    if (record.proof.rule > first_rule && is_float(buffer.dtype))
      terms.is_stressed[buffer.name] = false;
  }
  for (const auto& [name, buffers] : record.proof.stress) {
    for (const std::string& buffer : buffers) terms.is_stressed[buffer] = true;
  }
  terms.computes_in = twin.computes_in;
  terms.timed_on_unseen = record.proof.timed_on_unseen;
  std::erase_if(terms.weak, [&](const WeakPoint& point) { return !point.concerns(twin.variant); });
  return terms;
}

std::vector<std::string> loosenings(const ProofTerms& base, const ProofTerms& now) {
  std::vector<std::string> found;
  const bool had_reference = !has_weakness(base, Weakness::no_reference);
  if (had_reference && has_weakness(now, Weakness::no_reference))
    found.emplace_back("the reference was dropped");
  for (const AppliedTolerance& before : base.tolerances) {
    const AppliedTolerance* after = find_named(now.tolerances, before.name);
    if (after == nullptr) {
      if (now.timed_calls_checked && had_reference)
        found.push_back(fmt::format("the reference for {} was dropped", before.name));
      continue;
    }
    // For one type, the default tolerance moves only with the data and with kernelproof's version.
    const bool is_default = before.follows_data && after->follows_data &&
                            base.types.contains(before.name) && now.types.contains(before.name) &&
                            base.types.at(before.name) == now.types.at(before.name);
    if (is_default || !is_looser(*after, before)) continue;
    found.push_back(fmt::format("the tolerance of {} was loosened from {} to {}", before.name,
                                tolerance_text(before.allowed), tolerance_text(after->allowed)));
  }
  if (fraction_bits(now.computes_in) < fraction_bits(base.computes_in))
    found.push_back("it now computes in " + now.computes_in);
  std::vector<std::string> spared;
  for (const auto& [buffer, is_stressed] : now.is_stressed) {
    if (!is_stressed && base.is_stressed.contains(buffer) && base.is_stressed.at(buffer))
      spared.push_back(buffer);
  }
  if (!spared.empty() && !now.tolerances.empty() && !has_weakness(now, Weakness::no_reference))
    found.push_back(fmt::format("the stress inputs for {} were dropped", list_text(spared)));
  // A reference may take the place of a check.
  if (!found.empty() || !had_reference || now.held_to.empty() ||
      now.tolerances.size() > base.tolerances.size())
    return found;
  for (const std::string& gate : base.held_to) {
    if (std::ranges::count(now.held_to, gate) == 0)
      found.push_back(gate == "check" ? "the check was dropped"
                                      : "the gate " + gate + " was dropped");
  }
  return found;
}

std::vector<std::string> weakenings(const ProofTerms& base, const ProofTerms& now) {
  std::vector<std::string> found = loosenings(base, now);
  if (found.empty() &&
      !std::ranges::all_of(now.weak, [&](auto& point) { return has_weakness(base, point.kind); }))
    found.emplace_back("the proof has become weak");
  return found;
}

bool admits_no_work(const ProofTerms& terms) {
  return std::ranges::any_of(terms.weak, [](const WeakPoint& point) {
    return point.kind != Weakness::no_reference && point.kind != Weakness::past_rounding &&
           point.kind != Weakness::unchecked;
  });
}

}  // namespace kernelproof
