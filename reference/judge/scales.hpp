// What the other elements of a float output add to each one's scale. docs/reference/judge.md has
// the reasons.
#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include <kernelproof/tensor.hpp>

namespace kernelproof {

/// The length of the last axis that is longer than 1.
std::int64_t row_length(const Shape& shape);

class Scales {
 public:
  /// `control` may be null. So may `moves`, and no scale is then larger than it would be with them.
  Scales(const Tensor& exact, const Tensor* control, const Tensor* moves);

  /// The size from which values are masks: of nearly one size, and far above all others. It is
  /// infinite if there are none.
  double least_mask() const { return least_mask_; }
  /// By binade, the mean square of the control's errors and the moves. A few draws say little about
  /// one element, so its like in size speak for it too.
  const double* pooled() const { return pooled_.data(); }

  /// Of the elements from `first` on. Both are null without moves.
  const double* moves(std::int64_t first) const;
  /// For each, the median size of the elements of its row that the inputs move. Threads may share
  /// this, and only the rows that are asked for are sorted.
  const double* medians(std::int64_t first, std::span<double> room);

 private:
  void find_medians(std::int64_t group);

  std::span<const double> exact_;
  const double* moves_;
  std::int64_t row_;
  std::int64_t group_rows_;
  double least_mask_;
  std::vector<double> pooled_;
  std::vector<double> medians_;
  std::vector<std::once_flag> found_;  // For each group of rows.
};

}  // namespace kernelproof
