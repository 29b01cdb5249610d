// A call's work is what is recorded between two forced flushes of an idle device. That attributes
// launches by any API or thread, and spares each launch the cost of tracing the API call too.
#include "bench/devices/cuda/cupti.hpp"

#ifndef KERNELPROOF_HAS_CUPTI

namespace kernelproof::cuda {

Profiler attach_cupti(const std::function<void()>& /*synchronize*/, std::string& /*version*/) {
  throw Unavailable("built without CUPTI's headers");
}

std::uint64_t profiled_node_id(cudaGraphNode_t /*node*/) { return 0; }

}  // namespace kernelproof::cuda

#else

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <algorithm>
#include <boost/core/demangle.hpp>
#include <mutex>
#include <unordered_map>

#include <kernelproof/cuda.hpp>
#include <kernelproof/shared_library.hpp>

#include "core/text/text.hpp"

// Calls a function of the library, and throws Unavailable if it fails.
#define KERNELPROOF_CUPTI(name, ...) check(KERNELPROOF_FUNCTION(library_, name)(__VA_ARGS__), #name)

namespace kernelproof::cuda {
namespace {

// The plain KERNEL kind would serialise the kernels.
constexpr std::array recorded_kinds = {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                       CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET};

struct Activity {
  std::uint32_t launch = 0;  // Its correlation id, which rises with each call of the API.
  DeviceWork work;
};

// Later versions of a record add fields at its end; ci/checks/cupti holds the newest to that.
template <class Record>
Activity activity_of(const CUpti_Activity* given, NodeKind kind) {
  const auto& record = *reinterpret_cast<const Record*>(given);
  Activity activity{record.correlationId,
                    {kind, "", record.graphNodeId, static_cast<std::int64_t>(record.start),
                     static_cast<std::int64_t>(record.end)}};
  if constexpr (requires { record.name; }) {
    if (record.name != nullptr) activity.work.name = record.name;
  }
  return activity;
}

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
    KERNELPROOF_CUPTI(cuptiSubscribe, &subscriber_, &on_callback, this);
    KERNELPROOF_CUPTI(cuptiActivityRegisterCallbacks, &on_buffer_wanted, &on_buffer_filled);
    KERNELPROOF_CUPTI(cuptiEnableCallback, 1, subscriber_, CUPTI_CB_DOMAIN_RESOURCE,
                      CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
    for (const CUpti_ActivityKind kind : recorded_kinds)
      KERNELPROOF_CUPTI(cuptiActivityEnable, kind);
    attached = this;
    return version;
  }

  // Without cuptiFinalize, after which graphs that were made earlier can crash.
  void detach() {
    attached = nullptr;
    for (const CUpti_ActivityKind kind : recorded_kinds)
      KERNELPROOF_FUNCTION(library_, cuptiActivityDisable)(kind);
    KERNELPROOF_FUNCTION(library_, cuptiUnsubscribe)(subscriber_);
  }

  std::uint64_t id_of(cudaGraphNode_t node) const {
    std::uint64_t id = 0;
    return node_id_(node, &id) == CUPTI_SUCCESS ? id : 0;
  }

  /// The work since the last time, and how many records were lost.
  std::pair<std::vector<DeviceWork>, std::size_t> take_work() {
    KERNELPROOF_CUPTI(cuptiActivityFlushAll, 0);
    KERNELPROOF_CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    std::size_t dropped = 0;
    KERNELPROOF_CUPTI(cuptiActivityGetNumDroppedRecords, nullptr, 0, &dropped);
    const std::lock_guard lock(mutex_);
    std::ranges::stable_sort(activities_, {}, &Activity::launch);
    std::vector<DeviceWork> all;
    for (auto& [launch, work] : std::exchange(activities_, {})) {
      if (originals_.contains(work.node_id)) work.node_id = originals_.at(work.node_id);
      auto [name, is_new] = demangled_.try_emplace(work.name);
      if (is_new) name->second = boost::core::demangle(work.name.c_str());
      work.name = name->second;
      all.push_back(std::move(work));
    }
    return {std::move(all), dropped};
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

  static inline const Session* attached = nullptr;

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
      std::vector<Activity>& all = session.activities_;
      if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
        all.push_back(activity_of<CUpti_ActivityKernel9>(record, NodeKind::kernel));
      if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        all.push_back(activity_of<CUpti_ActivityMemcpy5>(record, NodeKind::copy));
      if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
        all.push_back(activity_of<CUpti_ActivityMemset4>(record, NodeKind::fill));
    }
    delete[] reinterpret_cast<std::uint64_t*>(buffer);
  }

  static void CUPTIAPI on_callback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void* data) {
    auto& session = *static_cast<Session*>(self);
    const bool runtime = domain == CUPTI_CB_DOMAIN_RUNTIME_API;
    if (runtime || domain == CUPTI_CB_DOMAIN_DRIVER_API)
      session.on_api_call(*static_cast<const CUpti_CallbackData*>(data), runtime);
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED) {
      session.on_clone(*static_cast<const CUpti_GraphData*>(
          static_cast<const CUpti_ResourceData*>(data)->resourceDescriptor));
    }
  }

  // Instantiating a graph clones its nodes, and the records name the clones.
  void on_clone(const CUpti_GraphData& clone) {
    const std::uint64_t id = id_of(clone.node);
    const std::uint64_t original = id_of(clone.originalNode);
    const std::lock_guard lock(mutex_);
    if (id != 0)
      originals_[id] = originals_.contains(original) ? originals_.at(original) : original;
  }

  // Keeps the first call that a capture refused. If a driver call fails within a runtime call, the
  // runtime's, which returns next, is the one that the user wrote.
  void on_api_call(const CUpti_CallbackData& call, bool runtime) {
    const std::lock_guard lock(mutex_);
    if (refused_by_runtime_) return;
    if (call.callbackSite == CUPTI_API_ENTER) {
      refused_by_runtime_ = runtime && !refused_.empty();
      return;
    }
    // Both APIs number the errors of capture alike.
    const int status = *static_cast<const int*>(call.functionReturnValue);
    const bool refused =
        status >= cudaErrorStreamCaptureUnsupported && status <= cudaErrorStreamCaptureWrongThread;
    if (!refused || (!runtime && !refused_.empty())) return;
    refused_ = call.functionName;
    refused_by_runtime_ = runtime;
  }

  SharedLibrary library_{fmt::format("libcupti.so.{}", CUDART_VERSION / 1000),
                         cuda_library_folders()};
  decltype(&cuptiActivityGetNextRecord) next_record_ =
      KERNELPROOF_FUNCTION(library_, cuptiActivityGetNextRecord);
  decltype(&cuptiGetGraphNodeId) node_id_ = KERNELPROOF_FUNCTION(library_, cuptiGetGraphNodeId);
  CUpti_SubscriberHandle subscriber_ = nullptr;
  std::mutex mutex_;
  std::vector<Activity> activities_;
  std::unordered_map<std::uint64_t, std::uint64_t> originals_;  // By the ids of their clones.
  std::unordered_map<std::string, std::string> demangled_;
  std::string refused_;
  bool refused_by_runtime_ = false;
};

void require_sound(const std::vector<DeviceWork>& work, std::size_t dropped) {
  if (dropped > 0) throw Unavailable("CUPTI dropped records");
  if (work.empty()) throw Unavailable("CUPTI recorded no work");
  if (std::ranges::any_of(work,
                          [](auto& it) { return it.start_ns <= 0 || it.end_ns < it.start_ns; }))
    throw Unavailable("CUPTI gave records without timestamps");
}

}  // namespace

Profiler attach_cupti(const std::function<void()>& synchronize, std::string& version) {
  Session& session = Session::instance();
  version = std::to_string(session.attach());
  return {[&session, synchronize](const Call& call) {
            synchronize();
            session.take_work();
            call();
            synchronize();
            auto [work, dropped] = session.take_work();
            require_sound(work, dropped);
            return std::move(work);
          },
          [&session](const Call& capture) { return session.find_refused_call(capture); },
          std::shared_ptr<Session>(&session, [](Session* attached) { attached->detach(); })};
}

std::uint64_t profiled_node_id(cudaGraphNode_t node) {
  return Session::attached != nullptr ? Session::attached->id_of(node) : 0;
}

}  // namespace kernelproof::cuda

#endif
