// One table across a run's cases, with a row for each variant at its best configuration. Its
// columns follow from the plan, so that it can be printed a case at a time.
#pragma once

#include <string>
#include <vector>

#include "analysis/summary/summary.hpp"

namespace kernelproof {

/// The case's name without its axes: "norm-4096" for "norm-4096,type=f16".
std::string name_without_axes(const Case& spec);

class Overview {
 public:
  struct Column {
    std::string title;
    std::size_t width = 0;  ///< Enough for any likely cell.
    bool is_text = false;
  };

  /// The cases need not have run.
  Overview(const std::vector<CaseRecord>& cases, const Settings& settings);

  /// Empty if there are too few cases to need an overview.
  const std::vector<Column>& columns() const { return columns_; }
  /// The row of a variant that has no time ends after its status.
  std::vector<std::vector<std::string>> rows(const CaseSummary& summary) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::string> axes_;
  bool names_cases_ = false;
};

}  // namespace kernelproof
