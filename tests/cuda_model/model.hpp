// What the parts of the host model share. CONTRIBUTING.md says what it can show, and what it
// cannot.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

// These are null unless the program was linked with that sanitizer. The model itself is never
// instrumented; it tells ThreadSanitizer which orderings the device promises.
extern "C" {
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* start, std::size_t bytes);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t bytes);
[[gnu::weak]] void* __tsan_get_current_fiber();
[[gnu::weak]] void* __tsan_create_fiber(unsigned flags);
[[gnu::weak]] void __tsan_switch_to_fiber(void* fiber, unsigned flags);
[[gnu::weak]] void __tsan_acquire(void* object);
[[gnu::weak]] void __tsan_release(void* object);
}

namespace cuda_model {

// The device. It is set up by the variables KERNELPROOF_MODEL_{SMS, SEED, MEMORY_MIB, FAULTS}.

inline constexpr int max_block_threads = 1024;
inline constexpr std::size_t max_shared_bytes = 48 << 10;

int sm_count();
std::uint64_t seed();
std::size_t memory_bytes();
bool has_fault(const std::string& name);
int blocks_per_sm(int threads);

/// Runs the body of an API call. That fails at once after a sticky error, is remembered if it
/// fails, and is shown to CUPTI.
cudaError_t api(const char* name, const std::function<cudaError_t()>& body);
void set_sticky_error(cudaError_t error);

// Memory.

bool is_device_memory(const void* start, std::size_t bytes);
bool is_mapped_memory(const void* start);
std::span<const char> allocation_of(
    const void* address);  ///< On the device; empty if there is none.
std::vector<std::span<const char>> mapped_memory();
/// Host memory, or device memory that is not allocated.
bool is_unreachable(const void* address);
/// The host can touch device memory only while the device works.
void open_device_memory(bool open);

// Time.

/// Work runs late, and one piece at a time, but its clock is set as if it had begun when it was
/// ready.
void begin_work(std::int64_t ready_ns);
void add_time(std::int64_t ns);
/// Notes when the host changed each word of mapped memory, as nearly as API calls show it.
void note_host_writes();
/// Accesses from here to the allocation's end, or `bytes`. That takes time unless it is in the
/// cache.
void touch(const void* start, std::size_t bytes = SIZE_MAX);
/// If that allocation is then touched, it stays in the cache until such lines are reset.
void set_persisting_window(const void* start);
inline constexpr std::size_t l2_bytes = 128 << 10;

// Work.

struct LaunchShape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
  bool cooperative = false;
  unsigned cluster_blocks = 1;
  bool starts_early = false;
};
cudaError_t run_grid(const LaunchShape& shape, const std::function<void()>& kernel);

struct Operation {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  std::function<cudaError_t()> run;
  const void* kernel = nullptr;
  LaunchShape shape;
  bool looks_like_kernel = false;  ///< To CUPTI, which also has the next two.
  std::uint32_t launch = 0;
  std::uint64_t node_id = 0;
  std::int64_t submitted_ns = 0;

  bool overlaps(const Operation& earlier) const {
    return shape.starts_early && earlier.type == cudaGraphNodeTypeKernel;
  }
};
const char* name_of(const void* kernel);
std::uint64_t id_of(cudaGraphNode_t node);

/// An operation that has been submitted.
struct Work {
  Operation operation;
  std::vector<std::shared_ptr<Work>> after;
  std::shared_ptr<char> in_queue;
  bool is_done = false;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};
cudaError_t run_after_all_it_needs(const std::shared_ptr<Work>& last);

/// Queues or captures it. Nothing runs before a synchronisation.
cudaError_t submit(cudaStream_t stream, Operation operation);
cudaError_t finish_stream(cudaStream_t stream);
cudaError_t finish_all_streams();
bool is_capturing();
/// For a call that is illegal during a capture: if there is one, it spoils it and gives an error.
cudaError_t refuse_during_capture();

// CUPTI's side.

bool is_tracing();
void trace_work(const Operation& operation, std::int64_t start_ns, std::int64_t end_ns);
void trace_clone(cudaGraphNode_t original, cudaGraphNode_t clone);
/// `result` is null on entry.
void trace_api_call(const char* name, cudaError_t* result);

}  // namespace cuda_model
