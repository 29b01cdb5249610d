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
  std::vector<std::string> held_to;
  std::map<std::string, DType> types;  ///< Of the buffers that have tolerances.
  std::string computes_in;
  /// Whether stress inputs changed each input; empty under the first rule, which had none.
  std::map<std::string, bool> is_stressed;
  bool timed_on_unseen = false;
};
ProofTerms proof_terms(const CaseRecord& record, const TwinRecord& twin);

/// What the author of `now` has loosened or dropped, in phrases.
std::vector<std::string> loosenings(const ProofTerms& base, const ProofTerms& now);
/// Those, or else that its proof has become weak by itself; empty if it proves no less.
std::vector<std::string> weakenings(const ProofTerms& base, const ProofTerms& now);

/// Whether a kernel could have passed without doing its work.
bool admits_no_work(const ProofTerms& terms);

}  // namespace kernelproof
