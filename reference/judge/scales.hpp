// What the other elements of a float output add to each one's scale. docs/reference/judge.md has
// the reasons.
#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "core/stretch.hpp"
#include "reference/loops/loops.hpp"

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
  /// A stretch for `add_to` must be here or on the host.
  Site site() const { return site_of(pooled_); }
  /// Gives the elements their moves and their rows' medians, if there are moves, and the rule its
  /// pooled squares. Threads may share this.
  void add_to(Stretch& at, Elements& elements, RoundingRule& rule);

 private:
  void find_medians(std::int64_t group);

  Tensor exact_;
  const Tensor* moves_;
  std::int64_t row_;
  double least_mask_;
  // By binade, the mean square of the control's errors and the moves. A few draws say little about
  // one element, so its like in size speak for it too.
  Tensor pooled_;
  std::int64_t group_rows_;
  // Of the sizes in each row that the inputs move. The host sorts only the groups of rows that are
  // asked for.
  Tensor medians_;
  std::vector<std::once_flag> found_;
};

}  // namespace kernelproof
