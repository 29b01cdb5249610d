// A spinning barrier for the workers of one parallel region.
#pragma once

#include <atomic>

namespace kernelproof {

inline constexpr int cache_line_bytes = 64;

class Barrier {
 public:
  /// Returns when `count` threads have called it.
  void arrive_and_wait(int count);

 private:
  alignas(cache_line_bytes) std::atomic<int> arrived_{0};
  alignas(cache_line_bytes) std::atomic<unsigned> generation_{0};
};

}  // namespace kernelproof
