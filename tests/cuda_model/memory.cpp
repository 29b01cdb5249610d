// Device memory: an arena that the host cannot touch, whose new allocations hold garbage.
#include <sys/mman.h>

#include <map>
#include <memory>

#include "tests/cuda_model/model.hpp"

// The bytes of all copies to the host of 64 KiB or more. tests/package/large_on_model.py reads it.
std::size_t model_large_downloads = 0;

namespace cuda_model {
namespace {

constexpr std::size_t page_bytes = 4096;
constexpr std::size_t gap_bytes = 64 << 10;
constexpr std::size_t arena_bytes = std::size_t{16} << 30;

using Allocations = std::map<const char*, std::size_t>;
Allocations device_allocations;
Allocations mapped_allocations;
std::size_t used_bytes = 0;
std::size_t reach_bytes = 0;

char* arena() {
  static auto* start = static_cast<char*>(
      mmap(nullptr, arena_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  return start;
}

std::size_t whole_pages(std::size_t bytes) {
  return (bytes + page_bytes - 1) / page_bytes * page_bytes;
}

bool holds(const Allocations& allocations, const void* address, std::size_t bytes) {
  const auto* start = static_cast<const char*>(address);
  auto after = allocations.upper_bound(start);
  if (after == allocations.begin()) return false;
  --after;
  return start + bytes <= after->first + after->second;
}

cudaError_t allocate(void** memory, std::size_t bytes) {
  const std::size_t taken_by_others = has_fault("busy_memory") ? memory_bytes() / 8 * 7 : 0;
  if (bytes > memory_bytes() - taken_by_others - used_bytes) return cudaErrorMemoryAllocation;
  char* start = arena() + gap_bytes;
  for (const auto& [other, size] : device_allocations) {
    if (start + bytes + gap_bytes <= other) break;
    start = const_cast<char*>(other) + whole_pages(size) + gap_bytes;
  }
  reach_bytes =
      std::max<std::size_t>(reach_bytes, start + whole_pages(bytes) + gap_bytes - arena());
  if (__asan_poison_memory_region != nullptr) {
    __asan_poison_memory_region(start - gap_bytes, bytes + 2 * gap_bytes);
    __asan_unpoison_memory_region(start, bytes);
  }
  open_device_memory(true);
  std::memset(start, 0xCD, bytes);
  open_device_memory(false);
  device_allocations[start] = bytes;
  used_bytes += bytes;
  *memory = start;
  return cudaSuccess;
}

// A copy from pageable memory takes its data at once, but lands later. A copy to it waits.
cudaError_t submit_copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                        cudaStream_t stream) {
  const bool to_device = is_device_memory(to, bytes);
  const bool from_device = is_device_memory(from, bytes);
  if (to_device != (kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice) ||
      from_device != (kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice)) {
    return cudaErrorInvalidValue;
  }
  if (from_device && !to_device && bytes >= 64 << 10) model_large_downloads += bytes;
  std::shared_ptr<std::string> staged;
  if (!from_device && !is_mapped_memory(from) && !is_capturing()) {
    staged = std::make_shared<std::string>(static_cast<const char*>(from), bytes);
  }
  const cudaError_t result =
      submit(stream, {cudaGraphNodeTypeMemcpy, [=] {
                        touch(from, bytes);
                        touch(to, bytes);
                        std::memcpy(to, staged ? staged->data() : from, bytes);
                        return cudaSuccess;
                      }});
  const bool waits = !to_device && !is_mapped_memory(to) && !(is_capturing() && stream != nullptr);
  return result == cudaSuccess && waits ? finish_stream(stream) : result;
}

cudaError_t submit_fill(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  if (!is_device_memory(to, bytes)) return cudaErrorInvalidValue;
  return submit(stream, {cudaGraphNodeTypeMemset, [=] {
                           touch(to, bytes);
                           std::memset(to, value, bytes);
                           return cudaSuccess;
                         }});
}

// Allocating and freeing are illegal during a capture.
cudaError_t managing_memory(const char* name, const std::function<cudaError_t()>& body) {
  return api(name, [&] { return is_capturing() ? refuse_during_capture() : body(); });
}

}  // namespace

bool is_device_memory(const void* start, std::size_t bytes) {
  return holds(device_allocations, start, bytes);
}
bool is_mapped_memory(const void* start) { return holds(mapped_allocations, start, 0); }

std::span<const char> allocation_of(const void* address) {
  if (!is_device_memory(address, 0)) return {};
  const auto found = std::prev(device_allocations.upper_bound(static_cast<const char*>(address)));
  return {found->first, found->second};
}

std::vector<std::span<const char>> mapped_memory() {
  std::vector<std::span<const char>> all;
  for (const auto& [start, bytes] : mapped_allocations) all.emplace_back(start, bytes);
  return all;
}

bool is_unreachable(const void* address) {
  if (is_device_memory(address, 0) || is_mapped_memory(address)) return false;
  const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(address) / page_bytes * page_bytes;
  if (page >> 46 == 0) return false;  // Numbers, though AddressSanitizer may map memory there.
  unsigned char resident = 0;
  return mincore(reinterpret_cast<void*>(page), page_bytes, &resident) == 0;
}

void open_device_memory(bool open) {
  mprotect(arena(), reach_bytes, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

}  // namespace cuda_model

using namespace cuda_model;

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  *attributes = {};
  if (is_device_memory(address, 1)) attributes->type = cudaMemoryTypeDevice;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  return managing_memory(__func__, [&] { return allocate(memory, bytes); });
}

cudaError_t cudaFree(void* memory) {
  return managing_memory(__func__, [&] {
    const auto found = device_allocations.find(static_cast<char*>(memory));
    if (found == device_allocations.end())
      return memory == nullptr ? cudaSuccess : cudaErrorInvalidValue;
    const cudaError_t result = finish_all_streams();
    madvise(memory, found->second, MADV_DONTNEED);
    if (__asan_poison_memory_region != nullptr) __asan_poison_memory_region(memory, found->second);
    used_bytes -= found->second;
    device_allocations.erase(found);
    return result;
  });
}

cudaError_t cudaHostAlloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
  return managing_memory(__func__, [&] {
    *memory = std::memset(std::malloc(bytes), 0xCD, bytes);
    mapped_allocations[static_cast<char*>(*memory)] = bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaFreeHost(void* memory) {
  return managing_memory(__func__, [&] {
    const cudaError_t result = finish_all_streams();
    if (mapped_allocations.erase(static_cast<char*>(memory)) == 0) return cudaErrorInvalidValue;
    std::free(memory);
    return result;
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = memory_bytes();
  *free = (has_fault("busy_memory") ? *total / 8 : *total) - used_bytes;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api(__func__, [&] { return submit_copy(to, from, bytes, kind, stream); });
}
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return api(__func__, [&] { return submit_copy(to, from, bytes, kind, nullptr); });
}
cudaError_t cudaMemsetAsync(void* to, int value, std::size_t bytes, cudaStream_t stream) {
  return api(__func__, [&] { return submit_fill(to, value, bytes, stream); });
}
cudaError_t cudaMemset(void* to, int value, std::size_t bytes) {
  return api(__func__, [&] { return submit_fill(to, value, bytes, nullptr); });
}
