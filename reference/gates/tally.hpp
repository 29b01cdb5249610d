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

/// Of a whole tensor, at the site of the expected values. Only one that fails comes to the host.
Finding tally_tensor(const Buffer& buffer, const Tensor& values, const Tensor& expected,
                     Tolerance allowed);

}  // namespace kernelproof
