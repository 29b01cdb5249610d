// The file of `gate tensors --rules`: criteria by name pattern, names that differ, and the order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/system/files.hpp"
#include "reference/gates/compare.hpp"

namespace kernelproof {

/// The first pattern that matches a name of the reference decides.
class Rules {
 public:
  explicit Rules(Criterion otherwise) : otherwise_(otherwise) {}
  /// Throws InputError, naming the file and the rule.
  explicit Rules(const Path& path);

  /// Empty if the tensor is skipped.
  std::optional<Criterion> criterion(const std::string& name) const;
  std::string actual_name(const std::string& name) const;
  const std::vector<std::string>& order() const { return order_; }
  /// The patterns that have matched nothing so far.
  std::vector<std::string> unused() const;

 private:
  struct Rule {
    std::string pattern;
    std::optional<Criterion> criterion;
    std::string actual;  // For a name.
    mutable bool used = false;
  };

  Criterion otherwise_;
  std::vector<Rule> criteria_;
  std::vector<Rule> names_;
  std::vector<std::string> order_;
};

/// From the flags or a rule's keys, each NaN if absent. Throws InputError for more than one kind.
Criterion make_criterion(bool exact, double atol, double rtol, double min_psnr_db);

}  // namespace kernelproof
