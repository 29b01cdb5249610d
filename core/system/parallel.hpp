// Untimed work on all cores. The threads end with the work, so none spins while a kernel is timed,
// and the process can still fork.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

namespace kernelproof {

/// Those that the process had when it began, within its quota.
int usable_cores();

/// Calls `task` with each index below `count`. If some throw, this throws what the lowest did.
/// Of borrowed threads it takes `team`, or as many as their owner now uses if that is 0.
void run_tasks(std::int64_t count, const std::function<void(std::int64_t)>& task, int team = 0);

/// GOMP_parallel, of some OpenMP library.
using OpenMpFork = void (*)(void (*work)(void*), void* data, unsigned threads, unsigned flags);
/// A framework whose threads spin after its calls would leave ours no core. So this thread's tasks
/// run on that framework's threads, until it is called again with null.
void borrow_threads(OpenMpFork fork);

/// Cuts items into parts that are worth a thread. The parts do not depend on the number of cores,
/// so neither does a sum over them.
class Parts {
 public:
  /// `weight` is an item's cost, in elements of a tensor.
  explicit Parts(std::int64_t items, std::int64_t weight = 1)
      : items_(items),
        length_(static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(
            std::max(least_weight / std::max<std::int64_t>(weight, 1), items / most_parts)))) {}

  static Parts one(std::int64_t items) {
    Parts whole(items);
    whole.length_ = std::max<std::int64_t>(items, 1);
    return whole;
  }

  /// Calls `work(begin, end)` for each part.
  template <class Work>
  void each(const Work& work) const {
    if (count() <= 1) return work(std::int64_t{0}, items_);
    run_tasks(count(), [&](std::int64_t part) { work(begin(part), begin(part + 1)); });
  }

  /// The same, and gives what each call returns, in order. There is at least one.
  template <class Work>
  auto map(const Work& work) const {
    std::vector<std::invoke_result_t<Work, std::int64_t, std::int64_t>> results(count());
    each(
        [&](std::int64_t first, std::int64_t end) { results[first / length_] = work(first, end); });
    return results;
  }

 private:
  static constexpr std::int64_t least_weight = 1 << 18;
  static constexpr std::int64_t most_parts = 256;

  std::int64_t count() const { return std::max<std::int64_t>((items_ + length_ - 1) / length_, 1); }
  std::int64_t begin(std::int64_t part) const { return std::min(part * length_, items_); }

  std::int64_t items_;
  std::int64_t length_;
};

}  // namespace kernelproof
