#include "core/system/parallel.hpp"

#include <sched.h>

#include <atomic>
#include <cfenv>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

#include "core/system/host_limits.hpp"

namespace kernelproof {
namespace {

// Read before the CPU device pins the main thread.
const int cpus_at_start = []() noexcept {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}();

thread_local bool is_in_task = false;
thread_local OpenMpFork borrowed = nullptr;

void run_on_threads(std::int64_t threads, int team, std::function<void()> work) {
  if (borrowed != nullptr && threads > 1)
    return borrowed([](void* it) { (*static_cast<std::function<void()>*>(it))(); }, &work, team, 0);
  std::vector<std::jthread> helpers;
  try {
    while (std::ssize(helpers) + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do it all.
  }
  work();
}

}  // namespace

int usable_cores() {
  static const double quota = cpu_quota();
  return static_cast<int>(std::max(std::min<double>(cpus_at_start, quota), 1.0));
}

void borrow_threads(OpenMpFork fork) { borrowed = fork; }

void run_tasks(std::int64_t count, const std::function<void(std::int64_t)>& task, int team) {
  const std::int64_t threads = is_in_task ? 1 : std::clamp<std::int64_t>(count, 1, usable_cores());
  const std::int64_t stretch = (count + threads - 1) / threads;
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::int64_t> taken = 0;
  std::fenv_t callers;
  std::fegetenv(&callers);
  run_on_threads(threads, team, [&] {
    std::fenv_t own;  // A borrowed thread may flush subnormals where the caller does not.
    std::fegetenv(&own);
    std::fesetenv(&callers);
    const bool was_in_task = std::exchange(is_in_task, is_in_task || threads > 1);
    for (std::int64_t turn = taken++; turn < stretch * threads; turn = taken++) {
      // Tasks that run at once lie far apart, or they would fault on the same huge page.
      const std::int64_t index = turn % threads * stretch + turn / threads;
      try {
        if (index < count) task(index);
      } catch (...) {
        errors[index] = std::current_exception();
      }
    }
    is_in_task = was_in_task;
    std::fesetenv(&own);
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace kernelproof
