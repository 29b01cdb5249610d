// How strong a case's proof is. docs/reference/proof.md explains each part.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include <kernelproof/problem.hpp>

namespace kernelproof {

enum class Weakness {
  no_reference,
  zeros_pass,
  untouched_passes,
  input_passes,
  stale_passes,
  past_rounding,
  may_remember,      ///< Only runs under the first rule have these two. Later ones are timed on
  unlike_new,        ///< unseen inputs instead.
  no_new_inputs,     ///< So nothing shows that the kernels do not remember.
  written_by_probe,  ///< An output of the problem, which no timed call writes.
  unchecked          ///< A Google Benchmark function has no gate at all.
};
constexpr auto enum_names(Weakness /*any*/) {
  return std::array{"no_reference",  "zeros_pass",       "untouched_passes", "input_passes",
                    "stale_passes",  "past_rounding",    "may_remember",     "unlike_new",
                    "no_new_inputs", "written_by_probe", "unchecked"};
}

struct WeakPoint {
  std::string name;  ///< Its kind, variant and buffer, with spaces between them.
  Weakness kind = Weakness::no_reference;
  std::string variant;  ///< Empty if it concerns them all.
  std::string reason;

  bool concerns(const std::string& of_variant) const {
    return variant.empty() || variant == of_variant;
  }
};
WeakPoint weak_point(Weakness kind, const std::string& variant, const std::string& buffer,
                     const std::string& reason);

/// A twin's device times in pairs: on the usual input and on a new one, each just copied in.
struct UnseenTimes {
  static constexpr std::size_t least_pairs = 7;  ///< To call a twin slower.
  static constexpr double slower_ratio = 1.2;
  static constexpr double failing_ratio = 10;
  /// Added to both times, so that a few cache misses do not decide for the shortest calls.
  static constexpr double stray_us = 0.2;

  std::string name;
  std::vector<double> usual_us;
  std::vector<double> new_us;

  /// New over usual, in rising order.
  std::vector<double> ratios() const;
  double ratio() const;  ///< Their median; 1 if there are none.
  /// Whether the median is past `slower_ratio`, and three quarters of the pairs agree.
  bool is_clearly_slower() const;
};

/// What stood for those under the first rule: with the caches evicted, each new input's first call
/// and its repeat. Only a twin whose first new input was slow has these.
struct FirstSight {
  static constexpr std::size_t inputs = 5;
  static constexpr double weak_ratio = 3;
  static constexpr double failing_ratio = 10;

  std::string name;
  std::vector<double> first_us;
  std::vector<double> repeat_us;

  /// The least of first over repeat; 0 if it has fewer than `inputs`.
  double ratio() const;
};

/// The checks whose counts are read again. bench/protocol/proof/checks.hpp lists them all.
namespace check {
inline constexpr const char* timed_calls = "timed_calls";
inline constexpr const char* batch_ends = "batch_ends";
inline constexpr const char* stress = "stress";
}  // namespace check

/// The first rule had one tolerance for each type, no stress inputs and no UnseenTimes.
inline constexpr int first_rule = 1;
inline constexpr int rounding_rule = 2;

struct ProofRecord {
  bool timed_calls_checked = false;  ///< False in a run that an earlier version made.
  std::vector<AppliedTolerance> tolerances;
  std::vector<WeakPoint> weak;  ///< Those that do not follow from the rest of the case's record.
  std::map<std::string, std::string> new_input_sha256;  ///< By "<twin> <number>".
  std::vector<FirstSight> first_sight;
  std::map<std::string, std::map<std::string, int>> checks;  ///< How often each was made, by twin.
  std::vector<std::string> held_to;  ///< The gates and checks that its author declared, if known.
  int rule = first_rule;
  std::map<std::string, std::vector<std::string>> stress;  ///< The buffers that each one changed.
  bool lacks_stress = false;  ///< It has a reference, but its settings or inputs allowed none.
  std::vector<UnseenTimes> unseen;
  bool timed_on_unseen = false;        ///< Each timed call had an input of its own.
  std::vector<std::string> unguarded;  ///< The outputs that the variants allocate themselves.
  std::vector<std::string> unjudged;   ///< Parts of a result that no gate looked at, and why.
  std::string weights_sha256;          ///< See Problem.

  int times_made(const std::string& check, const std::string& twin) const;
  /// Keeps the first of each name.
  void add_weak(const WeakPoint& point);
};

}  // namespace kernelproof
