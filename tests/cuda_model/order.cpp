// Runs work after all that it waits for, and otherwise in a seeded order that changes each time.
#include <kernelproof/random.hpp>

#include "tests/cuda_model/model.hpp"

namespace cuda_model {
namespace {

cudaError_t execute(Work& work) {
  std::int64_t ready_ns = work.operation.submitted_ns;
  std::int64_t early_ns = ready_ns;  // If it need not wait for the end of the kernel in front.
  for (const auto& earlier : work.after) {
    ready_ns = std::max(ready_ns, earlier->end_ns);
    early_ns =
        std::max(early_ns, work.operation.overlaps(earlier->operation) ? earlier->start_ns + 32
                                                                       : earlier->end_ns);
  }
  begin_work(ready_ns);
  const std::int64_t start_ns = std::max(ready_ns, device_time_ns());
  const cudaError_t result = work.operation.run ? work.operation.run() : cudaSuccess;
  work.start_ns = early_ns < ready_ns ? early_ns : start_ns;
  work.end_ns = std::max(start_ns, device_time_ns());
  trace_work(work.operation, work.start_ns, work.end_ns);
  return result;
}

}  // namespace

// Depth first, so that one branch runs to its end before another has begun.
cudaError_t run_after_all_it_needs(const std::shared_ptr<Work>& last) {
  static kernelproof::Random random(seed());
  cudaError_t result = cudaSuccess;
  std::vector<std::pair<std::shared_ptr<Work>, bool>> stack = {{last, false}};
  while (!stack.empty()) {
    const auto [work, is_ready] = stack.back();
    stack.pop_back();
    if (work->is_done) continue;
    if (!is_ready) {
      stack.emplace_back(work, true);
      random.shuffle(work->after);
      for (const auto& earlier : work->after) stack.emplace_back(earlier, false);
      continue;
    }
    if (result == cudaSuccess) result = execute(*work);
    work->is_done = true;
    work->after.clear();
    work->operation.run = nullptr;
    work->in_queue = nullptr;
  }
  return result;
}

}  // namespace cuda_model
