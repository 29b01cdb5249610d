// Finds the sequences that recur in a long list of symbols, in linear time.
#pragma once

#include <cstdint>
#include <vector>

namespace kernelproof {

/// A symbol that is part of no sequence.
inline constexpr std::uint32_t separator_symbol = UINT32_MAX;

struct Repeat {
  std::size_t length = 0;
  std::vector<std::uint32_t> starts;
};

/// Loops come first, each with the shortest body that covers the most of it. In what is left, any
/// run of four or more symbols that recurs counts. No two occurrences overlap. A sequence must
/// occur three times, or twice if it is at least eight long.
std::vector<Repeat> find_repeats(const std::vector<std::uint32_t>& symbols);

}  // namespace kernelproof
