// Fills an ErrorTally on all cores.
#pragma once

#include <optional>

#include <kernelproof/problem.hpp>

#include "core/system/parallel.hpp"

namespace kernelproof {

/// Calls `add(tally, begin, end)` for each part, with a copy of the empty tally, and joins those.
template <class Add>
Finding tally_parts(ErrorTally empty, const Parts& parts, const Add& add) {
  const auto tallies = parts.map([&](std::int64_t begin, std::int64_t end) {
    std::optional<ErrorTally> own = empty;
    add(*own, begin, end);
    return own;
  });
  for (const std::optional<ErrorTally>& own : tallies) empty.append(*own);
  return empty.finding();
}

/// An ErrorTally's sums over some elements. They hold only if all are finite and pass.
struct PassingRun {
  bool passes;
  double squares, expected_squares, rounding_squares, rounding_fourths, max_error, used;
};

}  // namespace kernelproof
