// A call's kernels are those recorded between two forced flushes of an idle device. That attributes
// launches by any API or thread, and spares each launch the cost of tracing the API call too.
#include "bench/devices/cuda/cupti.hpp"

#ifndef KERNELPROOF_HAS_CUPTI

namespace kernelproof::cuda {

Profiler attach_cupti(const std::function<void()>& /*synchronize*/, std::string& /*version*/) {
  throw Unavailable("built without CUPTI's headers");
}

}  // namespace kernelproof::cuda

#else

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <mutex>

#include <kernelproof/cuda.hpp>
#include <kernelproof/shared_library.hpp>

#include "bench/devices/cuda/kernel_record.hpp"
#include "core/intervals.hpp"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"

// Calls a function of the library, and throws Unavailable if it fails.
#define KERNELPROOF_CUPTI(name, ...) check(KERNELPROOF_FUNCTION(library_, name)(__VA_ARGS__), #name)

namespace kernelproof::cuda {
namespace {

static_assert(offsetof(KernelRecordStart, start) == offsetof(CUpti_ActivityKernel9, start) &&
              offsetof(KernelRecordStart, end) == offsetof(CUpti_ActivityKernel9, end));

// Any minor version of CUDA 12, which counts from 19, or of 13. 130000 can crash a program that has
// used NVTX.
bool is_known_version(std::uint32_t version) {
  return (version >= 19 && version < 100) ||
         (version > 120000 && version < 140000 && version != 130000);
}

void check(CUptiResult result, const char* call) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Unavailable("another profiler, such as nsys or ncu, is attached to this process");
  }
  throw Unavailable(fmt::format("{} failed with error {}", call, static_cast<int>(result)));
}

class Session {
 public:
  /// Never destroyed, since CUPTI may call back while the process exits.
  static Session& instance() {
    static auto* session = new Session;
    return *session;
  }

  std::uint32_t attach() {
    std::uint32_t version = 0;
    KERNELPROOF_CUPTI(cuptiGetVersion, &version);
    if (!is_known_version(version)) {
      throw Unavailable(fmt::format("CUPTI version {} is not one that is known to work", version));
    }
    KERNELPROOF_CUPTI(cuptiSubscribe, &subscriber_, &on_api_call, this);
    KERNELPROOF_CUPTI(cuptiActivityRegisterCallbacks, &on_buffer_wanted, &on_buffer_filled);
    KERNELPROOF_CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    return version;
  }

  // Without cuptiFinalize, after which graphs that were made earlier can crash.
  void detach() {
    KERNELPROOF_FUNCTION(library_, cuptiActivityDisable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    KERNELPROOF_FUNCTION(library_, cuptiUnsubscribe)(subscriber_);
  }

  /// The kernels since the last time, and how many records were lost.
  std::pair<std::vector<Span>, std::size_t> take_kernels() {
    KERNELPROOF_CUPTI(cuptiActivityFlushAll, 0);
    KERNELPROOF_CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    std::size_t dropped = 0;
    KERNELPROOF_CUPTI(cuptiActivityGetNumDroppedRecords, nullptr, 0, &dropped);
    const std::lock_guard lock(mutex_);
    return {std::exchange(kernels_, {}), dropped};
  }

  std::string find_refused_call(const std::function<void()>& action) {
    const auto listen = [&](std::uint32_t enable) {
      KERNELPROOF_CUPTI(cuptiEnableDomain, enable, subscriber_, CUPTI_CB_DOMAIN_RUNTIME_API);
      KERNELPROOF_CUPTI(cuptiEnableDomain, enable, subscriber_, CUPTI_CB_DOMAIN_DRIVER_API);
    };
    listen(1);
    action();
    listen(0);
    const std::lock_guard lock(mutex_);
    refused_by_runtime_ = false;
    return std::exchange(refused_, "");
  }

 private:
  static constexpr std::size_t buffer_words = std::size_t{1} << 17;

  static void CUPTIAPI on_buffer_wanted(std::uint8_t** buffer, std::size_t* bytes,
                                        std::size_t* max_records) {
    *buffer = reinterpret_cast<std::uint8_t*>(new (std::nothrow) std::uint64_t[buffer_words]);
    *bytes = *buffer != nullptr ? buffer_words * sizeof(std::uint64_t) : 0;
    *max_records = 0;
  }

  // This may run on a thread of CUPTI's.
  static void CUPTIAPI on_buffer_filled(CUcontext /*context*/, std::uint32_t /*stream*/,
                                        std::uint8_t* buffer, std::size_t /*bytes*/,
                                        std::size_t valid_bytes) {
    Session& session = instance();
    const std::lock_guard lock(session.mutex_);
    CUpti_Activity* record = nullptr;
    while (session.next_record_(buffer, valid_bytes, &record) == CUPTI_SUCCESS) {
      if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
      KernelRecordStart kernel{};
      std::memcpy(&kernel, record, sizeof kernel);
      session.kernels_.push_back(
          {static_cast<std::int64_t>(kernel.start), static_cast<std::int64_t>(kernel.end)});
    }
    delete[] reinterpret_cast<std::uint64_t*>(buffer);
  }

  // Keeps the first call that a capture refused. If a driver call fails within a runtime call, the
  // runtime's, which returns next, is the one that the user wrote.
  static void CUPTIAPI on_api_call(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId /*id*/,
                                   const void* data) {
    const bool runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    if (!runtime && domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    auto& session = *static_cast<Session*>(self);
    const std::lock_guard lock(session.mutex_);
    if (session.refused_by_runtime_) return;
    if (call.callbackSite == CUPTI_API_ENTER) {
      session.refused_by_runtime_ = runtime && !session.refused_.empty();
      return;
    }
    // Both APIs number the errors of capture alike.
    const int status = *static_cast<const int*>(call.functionReturnValue);
    const bool refused =
        status >= cudaErrorStreamCaptureUnsupported && status <= cudaErrorStreamCaptureWrongThread;
    if (!refused || (!runtime && !session.refused_.empty())) return;
    session.refused_ = call.functionName;
    session.refused_by_runtime_ = runtime;
  }

  SharedLibrary library_{fmt::format("libcupti.so.{}", CUDART_VERSION / 1000),
                         cuda_library_folders()};
  decltype(&cuptiActivityGetNextRecord) next_record_ =
      KERNELPROOF_FUNCTION(library_, cuptiActivityGetNextRecord);
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::mutex mutex_;
  std::vector<Span> kernels_;
  std::string refused_;
  bool refused_by_runtime_ = false;
};

KernelTimes times_of(std::vector<Span> kernels, std::size_t dropped) {
  if (dropped > 0) throw Unavailable("CUPTI dropped records");
  if (kernels.empty()) throw Unavailable("CUPTI recorded no kernel");
  if (std::ranges::any_of(kernels,
                          [](Span k) { return k.start_ns <= 0 || k.end_ns < k.start_ns; })) {
    throw Unavailable("CUPTI gave records without timestamps");
  }
  const std::vector<Span> busy = merge_spans(std::move(kernels));
  return {interval_us(0, total_ns(busy)), interval_us(busy.front().start_ns, busy.back().end_ns)};
}

}  // namespace

Profiler attach_cupti(const std::function<void()>& synchronize, std::string& version) {
  Session& session = Session::instance();
  version = std::to_string(session.attach());
  return {[&session, synchronize](const Call& call) {
            synchronize();
            session.take_kernels();
            call();
            synchronize();
            auto [kernels, dropped] = session.take_kernels();
            return times_of(std::move(kernels), dropped);
          },
          [&session](const Call& capture) { return session.find_refused_call(capture); },
          std::shared_ptr<Session>(&session, [](Session* attached) { attached->detach(); })};
}

}  // namespace kernelproof::cuda

#endif
