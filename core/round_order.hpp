// The order of twins within a round. Both the harness and any checker derive it from here.
#pragma once

#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include <kernelproof/random.hpp>

namespace kernelproof {

/// The indices of `twins` twins, in the order in which they run.
inline std::vector<int> round_order(std::uint64_t seed, std::string_view case_name, int round,
                                    int twins) {
  std::vector<int> order(twins);
  std::iota(order.begin(), order.end(), 0);
  Random(seed, case_name, round).shuffle(order);
  return order;
}

}  // namespace kernelproof
