// What a run's records prove, and what they do not, for the terminal and the report alike.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/summary/summary.hpp"

namespace kernelproof {

/// Those that bear on a twin which passed, and so on a time that is shown.
std::vector<WeakPoint> weak_points(const CaseRecord& record);
std::vector<std::string> weak_reasons(const CaseRecord& record);
/// "Weak proof: zeros would pass for y; ...", or empty.
std::string weak_sentence(const CaseRecord& record);
bool has_weak_proof(const CaseRecord& record, const std::string& variant);

/// `proof` in summary.json.
Json proof_json(const CaseRecord& record);

/// Phrases without full stops.
struct ProofStatement {
  std::vector<std::string> proved;
  std::vector<std::string> not_proved;
  std::vector<std::string> recorded;  ///< What `verify` takes on the run's own word.
};

/// Who speaks: the run itself, or `verify`, which has judged the outputs again or has not.
enum class Witness { run, rechecked, not_rechecked };

/// Gathers the statement a case at a time.
class ProofTally {
 public:
  void add(const CaseSummary& summary, Witness witness = Witness::run);
  /// For a case in the flat layout, or another tool's results.
  void add_ungated() { ++ungated_cases_; }
  void add(const StoredRun& run);
  ProofStatement statement() const;

 private:
  struct Counts {
    std::int64_t held_to_reference = 0;  // These three count twins.
    std::int64_t held_to_each_other = 0;
    std::int64_t traced = 0;
    std::int64_t ordered = 0;
    std::int64_t checked_calls = 0;
    std::set<std::string> stress;

    std::vector<std::string> phrases() const;
  };

  Counts proved_;
  Counts recorded_;
  bool has_batch_ends_ = false;
  std::int64_t ungated_cases_ = 0;
  std::int64_t functions_ = 0;
  std::vector<std::string> unchecked_;  // These five name cases.
  std::vector<std::string> unstressed_;
  std::vector<std::string> in_place_;
  std::vector<std::string> weak_;
  std::vector<std::string> impossible_;
  std::set<std::string> unjudged_;
  bool has_unguarded_ = false;
};

}  // namespace kernelproof
