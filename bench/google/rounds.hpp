// Drives one round through Google Benchmark. Its own interleaving is neither seeded nor blocked
// into rounds, so each round is one pass over its entries, in order, for one iteration each.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace kernelproof {

/// Microseconds by metric.
using Sample = std::map<std::string, double>;

struct RoundEntry {
  std::string name;
  std::function<Sample()> measure;
};

/// The samples as Google Benchmark reported them, one per entry. What an entry throws ends the
/// round, and is thrown from here.
std::vector<Sample> run_round(const std::vector<RoundEntry>& entries);

}  // namespace kernelproof
