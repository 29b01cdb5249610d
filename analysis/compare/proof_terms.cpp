#include "analysis/compare/proof_terms.hpp"

#include <algorithm>

#include "analysis/summary/proof.hpp"
#include "core/text/text.hpp"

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

}  // namespace

ProofTerms proof_terms(const CaseRecord& record, const std::string& variant) {
  ProofTerms terms{record.proof.timed_calls_checked, record.proof.tolerances, weak_points(record)};
  std::erase_if(terms.weak, [&](const WeakPoint& point) { return !point.concerns(variant); });
  return terms;
}

std::vector<std::string> weakenings(const ProofTerms& base, const ProofTerms& now) {
  std::vector<std::string> found;
  const auto is_new = [&](Weakness kind) {
    return std::ranges::count(now.weak, kind, &WeakPoint::kind) > 0 &&
           std::ranges::count(base.weak, kind, &WeakPoint::kind) == 0;
  };
  if (is_new(Weakness::no_reference)) found.emplace_back("the reference was dropped");
  for (const AppliedTolerance& before : base.tolerances) {
    const AppliedTolerance* after = find_named(now.tolerances, before.name);
    if (after == nullptr && now.timed_calls_checked) {
      found.push_back(fmt::format("the reference for {} was dropped", before.name));
    } else if (after != nullptr && is_looser(*after, before)) {
      found.push_back(fmt::format("the tolerance of {} was loosened from {} to {}", before.name,
                                  tolerance_text(before.allowed), tolerance_text(after->allowed)));
    }
  }
  if (found.empty() && std::ranges::any_of(now.weak, is_new, &WeakPoint::kind))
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
