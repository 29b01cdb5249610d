// The file of `gate tensors --rules`: criteria and types by name pattern, names, and the order.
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
  /// The type of a tensor whose file states none; empty if the user has named none.
  std::string byte_type(const std::string& name) const;
  /// For those that the rules give none. Throws InputError for an unknown one.
  void set_byte_type(const std::string& type);
  std::string actual_name(const std::string& name) const;
  const std::vector<std::string>& order() const { return order_; }
  /// The patterns that have matched nothing so far.
  std::vector<std::string> unused() const;

 private:
  struct Rule {
    std::string pattern;
    std::optional<Criterion> criterion;
    std::string actual;  // For a name or a type.
    mutable bool used = false;
  };

  Criterion otherwise_;
  std::vector<Rule> criteria_;
  std::vector<Rule> names_;
  std::vector<Rule> types_;
  std::string other_type_;
  std::vector<std::string> order_;
};

/// From the flags or a rule's keys, each NaN if absent. Throws InputError for more than one kind.
Criterion make_criterion(bool exact, double atol, double rtol, double min_psnr_db);

}  // namespace kernelproof
