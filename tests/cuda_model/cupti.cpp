// CUPTI's stand-in. It delivers records from another thread, shuffled, mixed with other kinds and
// in several buffers, and keeps some back until a flush is forced.
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <set>
#include <thread>

#include <kernelproof/random.hpp>

#include "tests/cuda_model/model.hpp"

namespace cuda_model {
namespace {

union Record {
  CUpti_ActivityKernel9 kernel;
  CUpti_ActivityMemcpy5 copy;
  CUpti_ActivityMemset4 fill;
};

struct {
  CUpti_CallbackFunc on_call = nullptr;
  void* user_data = nullptr;
  bool shows_calls = false;
  bool shows_clones = false;
  CUpti_BuffersCallbackRequestFunc on_wanted = nullptr;
  CUpti_BuffersCallbackCompleteFunc on_filled = nullptr;
  std::set<CUpti_ActivityKind> kinds;
  std::vector<Record> records;
  std::size_t kernels = 0;
  std::size_t replayed = 0;
  std::size_t dropped = 0;
  std::int64_t last_end_ns = 0;
} cupti;

void deliver(std::span<const Record> records) {
  std::uint8_t* buffer = nullptr;
  std::size_t bytes = 0;
  std::size_t max_records = 0;
  cupti.on_wanted(&buffer, &bytes, &max_records);
  if (reinterpret_cast<std::uintptr_t>(buffer) % 8 != 0 || bytes < records.size_bytes())
    std::abort();
  std::memcpy(buffer, records.data(), records.size_bytes());
  cupti.on_filled(nullptr, 0, buffer, bytes, records.size_bytes());
}

}  // namespace

bool is_tracing() { return !cupti.kinds.empty(); }

void trace_work(const Operation& operation, std::int64_t start_ns, std::int64_t end_ns) {
  const auto keep = [&](auto& record, CUpti_ActivityKind kind) {
    if (!cupti.kinds.contains(kind)) return;
    record.kind = kind;
    record.start = start_ns;
    record.end = end_ns;
    record.correlationId = operation.launch;
    record.graphNodeId =
        has_fault("cupti_strangers") && cupti.kernels % 3 == 0 ? 0 : operation.node_id;
    cupti.records.emplace_back().kernel.kind = CUPTI_ACTIVITY_KIND_OVERHEAD;
    std::memcpy(&cupti.records.emplace_back(), &record, sizeof record);
  };
  Record record{};
  if (operation.type != cudaGraphNodeTypeKernel && !operation.looks_like_kernel) {
    if (operation.type == cudaGraphNodeTypeMemcpy) keep(record.copy, CUPTI_ACTIVITY_KIND_MEMCPY);
    if (operation.type == cudaGraphNodeTypeMemset) keep(record.fill, CUPTI_ACTIVITY_KIND_MEMSET);
    return;
  }
  if (!is_tracing()) return;
  const bool unlucky = ++cupti.kernels % 3 == 0;
  if (unlucky && has_fault("cupti_drops")) {
    ++cupti.dropped;
    return;
  }
  // With this fault every kernel takes a microsecond, so that a time counts the kernels.
  if (has_fault("unit_kernels")) end_ns = start_ns + 1000;
  // And with this, one late record begins a nanosecond before the one in front ends.
  if (has_fault("cupti_disorder") && operation.node_id != 0 && ++cupti.replayed == 7)
    start_ns = cupti.last_end_ns - 1;
  cupti.last_end_ns = end_ns;
  if (unlucky && has_fault("cupti_zeros")) start_ns = end_ns = 0;
  record.kernel.name = operation.kernel != nullptr ? name_of(operation.kernel) : "memset32";
  keep(record.kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

void trace_clone(cudaGraphNode_t original, cudaGraphNode_t clone) {
  if (!cupti.shows_clones) return;
  CUpti_GraphData nodes{.node = clone, .originalNode = original};
  const CUpti_ResourceData resource{.resourceDescriptor = &nodes};
  cupti.on_call(cupti.user_data, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,
                &resource);
}

void trace_api_call(const char* name, cudaError_t* result) {
  if (!cupti.shows_calls) return;
  CUpti_CallbackData call{};
  call.callbackSite = result != nullptr ? CUPTI_API_EXIT : CUPTI_API_ENTER;
  call.functionName = name;
  call.functionReturnValue = result;
  cupti.on_call(cupti.user_data, CUPTI_CB_DOMAIN_RUNTIME_API, 0, &call);
}

}  // namespace cuda_model

using namespace cuda_model;

CUptiResult cuptiGetVersion(std::uint32_t* version) {
  *version = has_fault("cupti_unknown") ? 990000
             : CUDART_VERSION < 13000   ? 28
             : has_fault("cupti_newer") ? 130900
                                        : 130001;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* user_data) {
  if (has_fault("cupti_busy") || cupti.on_call != nullptr) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  cupti.on_call = callback;
  cupti.user_data = user_data;
  *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&cupti);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(std::uint32_t enable, CUpti_SubscriberHandle subscriber,
                              CUpti_CallbackDomain domain) {
  if (subscriber == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) cupti.shows_calls = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED)
    cupti.shows_clones = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, std::uint64_t* id) {
  *id = id_of(node);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc on_wanted,
                                           CUpti_BuffersCallbackCompleteFunc on_filled) {
  if (cupti.on_call == nullptr) std::abort();  // It would disturb whoever is subscribed.
  cupti.on_wanted = on_wanted;
  cupti.on_filled = on_filled;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  // The plain KERNEL kind serialises kernels, and gives those of graphs no times.
  if (kind == CUPTI_ACTIVITY_KIND_KERNEL) return CUPTI_ERROR_NOT_COMPATIBLE;
  if (cupti.on_wanted == nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  if (has_fault("cupti_crashes_at_exit")) std::atexit(std::abort);
  cupti.kinds.insert(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  cupti.kinds.erase(kind);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  cupti.on_call = nullptr;
  cupti.shows_calls = cupti.shows_clones = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
  if (has_fault("cupti_crashes")) std::abort();
  static kernelproof::Random random(seed());
  random.shuffle(cupti.records);
  const std::size_t kept =
      flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? 0 : (cupti.records.size() + 1) / 2;
  std::jthread worker([&] {
    for (auto rest = std::span(cupti.records).subspan(kept); !rest.empty();) {
      const std::size_t count = std::min<std::size_t>(rest.size(), 1 + random.below(5));
      deliver(rest.first(count));
      rest = rest.subspan(count);
    }
  });
  worker.join();
  cupti.records.resize(kept);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_bytes,
                                       CUpti_Activity** record) {
  auto* next =
      *record == nullptr ? buffer : reinterpret_cast<std::uint8_t*>(*record) + sizeof(Record);
  if (next >= buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  *dropped = std::exchange(cupti.dropped, 0);
  return CUPTI_SUCCESS;
}
