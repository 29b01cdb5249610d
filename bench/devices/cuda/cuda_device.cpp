// The CUDA backend.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define KERNELPROOF_HAS_NVTX
#endif

#include <array>
#include <optional>

#include "bench/devices/backends.hpp"
#include "bench/devices/cuda/cupti.hpp"
#include "bench/devices/cuda/nvml.hpp"
#include "bench/devices/cuda/service_kernels.hpp"
#include "bench/devices/cuda/tensor_kernels.hpp"
#include "bench/devices/cuda/work_stream.hpp"
#include "core/text/text.hpp"

// The runtime has these, but their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace kernelproof {
namespace {

// Since sm_80, and not under MIG.
bool has_persisting_cache() {
  int index = 0;
  int bytes = 0;
  KERNELPROOF_CUDA(cudaGetDevice, &index);
  KERNELPROOF_CUDA(cudaDeviceGetAttribute, &bytes, cudaDevAttrMaxPersistingL2CacheSize, index);
  return bytes > 0;
}

// Everything goes through the work stream, which would not wait for the default stream.
class CudaDevice final : public Device, public cuda::TensorKernels {
 public:
  explicit CudaDevice(int index) : info_(select_cuda_device(index)) {
    std::array<char, 32> bus_id{};
    KERNELPROOF_CUDA(cudaDeviceGetPCIBusId, bus_id.data(), static_cast<int>(bus_id.size()), index);
    try {
      nvml_.emplace(bus_id.data());
    } catch (const Unavailable& error) {
      without_nvml_ = error.what();
    }
    // Allocating, and loading a kernel, wait for every stream. A checksum must not.
    const DeviceMemory word = allocate(4);
    CudaDevice::checksums(std::array{Extent{word.get(), 4}});
  }

  const DeviceInfo& info() const override { return info_; }

  DeviceMemory allocate(std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = cudaMalloc(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      std::size_t free = 0;
      std::size_t total = 0;
      cudaMemGetInfo(&free, &total);
      throw ResourceError(fmt::format(
          "it needs another {} of device memory, but {} of {} is free; choose a smaller case, or "
          "stop other programs on this GPU",
          bytes_text(bytes), bytes_text(free), bytes_text(total)));
    }
    cuda_check(status, "cudaMalloc");
    return {static_cast<std::byte*>(memory), [](std::byte* start) { cudaFree(start); }};
  }

  void upload(std::byte* to, std::span<const std::byte> from) override {
    wait_for_all_streams();
    transfer(to, from.data(), from.size(), cudaMemcpyHostToDevice);
  }
  // This waits for no other stream, so that a result that was computed on one is not there yet.
  void download(std::span<std::byte> to, const std::byte* from) override {
    KERNELPROOF_CUDA(cudaSetDevice, info_.index);  // Any thread may fetch a tensor.
    transfer(to.data(), from, to.size(), cudaMemcpyDeviceToHost);
  }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    wait_for_all_streams();
    transfer(to, from, bytes, cudaMemcpyDeviceToDevice);
  }
  void fill(std::byte* to, std::byte value, std::size_t bytes) override {
    fill_all(std::array{Extent{to, bytes}}, value, 0);
  }
  void fill_all(std::span<const Extent> extents, std::byte value, int /*way*/) override {
    wait_for_all_streams();
    for (const Extent& extent : extents)
      KERNELPROOF_CUDA(cudaMemsetAsync, extent.start, static_cast<int>(value), extent.bytes,
                       stream_);
    synchronize();
  }

  Checksums checksums(std::span<const Extent> extents) override {
    if (extents.empty()) return {};
    Checksums sums(extents.size());
    const auto bytes = std::as_writable_bytes(std::span(sums));
    if (sums_bytes_ < bytes.size()) {
      sums_ = allocate(2 * bytes.size() + 4096);
      sums_bytes_ = 2 * bytes.size() + 4096;
    }
    KERNELPROOF_CUDA(cudaMemsetAsync, sums_.get(), 0, bytes.size(), stream_);
    for (auto* sum = reinterpret_cast<std::uint32_t*>(sums_.get()); const Extent& extent : extents)
      cuda::launch_checksum(stream_, extent.start, (extent.bytes + 3) / 4,
                            std::exchange(sum, sum + 2));
    download(bytes, sums_.get());
    return sums;
  }
  Site site() override { return this; }
  void wait_for_stray_work() override { wait_for_all_streams(); }

  // Writing twice the cache's size displaces everything. Reading as much again then displaces those
  // dirty lines, whose write-back would otherwise fall into the timed call. Lines that a kernel has
  // marked as persisting would outlast both.
  void evict_cache() override {
    const std::size_t bytes = 2 * std::max<std::int64_t>(info_.cache_bytes, 1 << 16) / 256 * 256;
    if (!sweep_) {
      sweep_ = allocate(2 * bytes);
      fill(sweep_.get(), std::byte{0}, 2 * bytes);
    }
    if (can_persist_) release_persisting_lines();
    KERNELPROOF_CUDA(cudaMemsetAsync, sweep_.get(), 0, bytes, stream_);
    cuda::launch_sweep(stream_, sweep_.get() + bytes, bytes);
    synchronize();
  }

  // A window of persisting accesses belongs to the stream, which all variants share.
  void serve(const std::string& variant) override {
    if (!can_persist_) return;
    release_persisting_lines();
    windows_[std::exchange(served_, variant)] = stream_.exchange_window({});
    stream_.exchange_window(windows_[variant]);
    for (const auto& side : stream_.sides()) side->exchange_window({});
  }
  void enqueue(const Launch& launch) override {
    stream_.run(launch);
    cuda_check(cudaGetLastError(), "a launch or another CUDA call");
  }
  Graph capture(const Launch& launch) override { return cuda::capture_graph(stream_, launch); }
  std::uintptr_t stream_handle() const override {
    return reinterpret_cast<std::uintptr_t>(stream_.handle());
  }
  Graph captured_so_far() override { return cuda::captured_so_far(stream_); }
  void synchronize() override { stream_.synchronize(); }

  void recover() override {
    stream_.abandon();
    const cudaError_t status = cudaDeviceSynchronize();
    cudaGetLastError();
    if (status != cudaSuccess) throw DeviceLost("the GPU failed with " + cuda::error_text(status));
  }

  void start_timer(TimerOptions options) override { stream_.start_timer(options); }
  void stop_timer() override { stream_.stop_timer(); }
  DeviceTimes read_timer() override { return stream_.read_timer(); }
  // Events are stamped from the timer that kernels read.
  double timer_tick_ns() const override { return std::stod(info_.details.at("timer_tick_ns")); }

  std::vector<Call> copy_candidates(std::byte* to, const std::byte* from,
                                    std::size_t bytes) override {
    return {[=, this] { cuda::launch_copy(stream_, to, from, bytes); },
            [=, this] {
              KERNELPROOF_CUDA(cudaMemcpyAsync, to, from, bytes, cudaMemcpyDeviceToDevice, stream_);
            }};
  }

  std::map<std::string, double> conditions() override {
    return nvml_ ? nvml_->conditions() : std::map<std::string, double>{};
  }

  std::optional<Profiler> attach_profiler() override {
    const auto synchronize_device = [this] {
      synchronize();
      wait_for_all_streams();
    };
    return cuda::attach_cupti(synchronize_device, cupti_version_);
  }

#ifdef KERNELPROOF_HAS_NVTX
  void push_range(const std::string& name) override { nvtxRangePushA(name.c_str()); }
  void pop_range() override { nvtxRangePop(); }
#endif

  void mark(const std::string& name, const Call& work) override {
    const NamedRange range(*this, name);
    cuda_check(cudaProfilerStart(), "cudaProfilerStart");
    work();
    cuda_check(cudaProfilerStop(), "cudaProfilerStop");
  }

  void annotate(CaseRecord& record, bool /*cold*/) override {
    if (!cupti_version_.empty()) record.libraries["cupti"] = cupti_version_;
    if (!nvml_) record.notes.push_back("no clocks or throttle reasons: " + without_nvml_);
  }

 private:
  // So that work which has escaped to another stream cannot land after a buffer has been reset.
  static void wait_for_all_streams() {
    cuda_check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  }

  static void release_persisting_lines() {
    cuda_check(cudaCtxResetPersistingL2Cache(), "cudaCtxResetPersistingL2Cache");
  }

  void transfer(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
    KERNELPROOF_CUDA(cudaMemcpyAsync, to, from, bytes, kind, stream_);
    synchronize();
  }

  DeviceInfo info_;
  cuda::WorkStream stream_;
  bool can_persist_ = has_persisting_cache();
  std::string served_;
  std::map<std::string, cudaAccessPolicyWindow> windows_;  // By variant.
  DeviceMemory sweep_;
  DeviceMemory sums_;
  std::size_t sums_bytes_ = 0;
  std::optional<cuda::Nvml> nvml_;
  std::string without_nvml_;
  std::string cupti_version_;
};

}  // namespace

std::unique_ptr<Device> open_cuda(int index, int /*threads*/) {
  return std::make_unique<CudaDevice>(index);
}

}  // namespace kernelproof
