// A time that was bought with a weaker proof is no improvement.
#pragma once

#include <string>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

/// What one twin's result was held to.
struct ProofTerms {
  bool timed_calls_checked = false;
  std::vector<AppliedTolerance> tolerances;
  std::vector<WeakPoint> weak;
};
ProofTerms proof_terms(const CaseRecord& record, const std::string& variant);

/// How `now` proves less than `base`, in phrases; empty if it does not.
std::vector<std::string> weakenings(const ProofTerms& base, const ProofTerms& now);

/// Whether a kernel could have passed without doing its work.
bool admits_no_work(const ProofTerms& terms);

}  // namespace kernelproof
