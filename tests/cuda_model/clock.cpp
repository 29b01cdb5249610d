// The device's clock, and just enough of a cache to slow a cold access.
#include <atomic>
#include <map>
#include <set>

#include "core/system/clock.hpp"
#include "tests/cuda_model/model.hpp"

namespace cuda_model {
namespace {

constexpr std::int64_t miss_ns_per_byte = 2;

std::atomic<std::int64_t> offset_ns = 0;  // From the host's clock, while work runs.

struct HostWord {
  std::int32_t value = 0;
  std::int64_t written_ns = 0;
};
std::map<const void*, HostWord> host_words;

std::uint64_t traffic = 0;
std::map<const void*, std::uint64_t> traffic_at_last_use;  // By allocation.
std::set<const void*> persisting;
const void* window = nullptr;

}  // namespace

std::int64_t device_time_ns() { return (kernelproof::now_ns() + offset_ns) / 32 * 32; }
void add_time(std::int64_t ns) { offset_ns += ns; }

void begin_work(std::int64_t ready_ns) { offset_ns = ready_ns - kernelproof::now_ns(); }

void note_host_writes() {
  for (const std::span<const char> memory : mapped_memory()) {
    for (std::size_t at = 0; at + 4 <= std::min<std::size_t>(memory.size(), 64); at += 4) {
      std::int32_t value = 0;
      std::memcpy(&value, &memory[at], sizeof value);
      HostWord& word = host_words[&memory[at]];
      if (word.value != value) word = {value, kernelproof::now_ns()};
    }
  }
}

// A kernel cannot have seen a value before the host wrote it.
void saw_host_word(const void* address) {
  const auto word = host_words.find(address);
  if (word != host_words.end() && word->second.value != 0)
    add_time(std::max<std::int64_t>(word->second.written_ns - device_time_ns(), 0));
}

// An allocation is in the cache as a whole, until as much else has been touched as the cache holds.
void touch(const void* start, std::size_t bytes) {
  const std::span<const char> whole = allocation_of(start);
  if (whole.empty()) return;
  bytes =
      std::min<std::size_t>(bytes, whole.data() + whole.size() - static_cast<const char*>(start));
  const auto last = traffic_at_last_use.find(whole.data());
  const bool is_cached =
      persisting.contains(whole.data()) ||
      (last != traffic_at_last_use.end() && traffic - last->second + bytes <= l2_bytes);
  if (!is_cached && whole.size() <= l2_bytes / 2)
    add_time(miss_ns_per_byte * static_cast<std::int64_t>(bytes));
  traffic_at_last_use[whole.data()] = traffic += bytes;
  if (whole.data() == window) persisting.insert(window);
}

void set_persisting_window(const void* start) { window = allocation_of(start).data(); }

}  // namespace cuda_model

cudaError_t cudaCtxResetPersistingL2Cache() {
  cuda_model::persisting.clear();
  return cudaSuccess;
}
