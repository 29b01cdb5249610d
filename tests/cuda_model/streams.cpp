// Streams, events and graphs. Work runs as late as the runtime allows: when its own stream is
// synchronised, or when the queue is full. Only non-blocking streams can be made.
#include <deque>
#include <memory>
#include <set>

#include "core/system/clock.hpp"
#include "tests/cuda_model/model.hpp"

using cuda_model::Operation;

struct CUgraphNode_st : Operation {};

struct CUgraph_st {
  std::vector<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  std::shared_ptr<std::vector<CUgraphNode_st>> nodes;
};

struct CUstream_st {
  std::deque<Operation> queue;
  std::unique_ptr<CUgraph_st> capture;
  bool spoiled = false;
};

struct CUevent_st {
  std::shared_ptr<std::int64_t>
      time_ns;  // Null unless recorded outside a capture; 0 until reached.
};

namespace cuda_model {
namespace {

std::size_t queue_capacity() { return has_fault("short_queue") ? 32 : 1024; }

CUstream_st default_stream;
std::set<CUstream_st*> streams = {&default_stream};

CUstream_st& stream_of(cudaStream_t stream) { return stream != nullptr ? *stream : default_stream; }

cudaError_t execute(const Operation& operation) {
  const std::int64_t start_ns = device_time_ns();
  const cudaError_t result = operation.run();
  if (operation.type == cudaGraphNodeTypeKernel || operation.looks_like_kernel) {
    trace_kernel(start_ns, device_time_ns());
  }
  return result;
}

cudaError_t refuse_if_captured(cudaStream_t stream) {
  return stream_of(stream).capture ? refuse_during_capture() : cudaSuccess;
}

}  // namespace

bool is_capturing() {
  return std::ranges::any_of(streams, [](auto* stream) { return stream->capture != nullptr; });
}

cudaError_t refuse_during_capture() {
  for (CUstream_st* stream : streams) stream->spoiled = stream->capture != nullptr;
  return is_capturing() ? cudaErrorStreamCaptureUnsupported : cudaSuccess;
}

cudaError_t submit(cudaStream_t handle, Operation operation) {
  if (handle != nullptr && !streams.contains(handle)) return cudaErrorInvalidResourceHandle;
  CUstream_st& stream = stream_of(handle);
  if (stream.spoiled) return cudaErrorStreamCaptureInvalidated;
  if (stream.capture) {
    stream.capture->nodes.push_back({std::move(operation)});
    return cudaSuccess;
  }
  operation.submitted_ns = kernelproof::now_ns();
  stream.queue.push_back(std::move(operation));
  const bool blocks = stream.queue.size() > queue_capacity() || has_fault("blocking_launches");
  return blocks ? finish_stream(handle) : cudaSuccess;
}

cudaError_t finish_stream(cudaStream_t stream) {
  const std::deque<Operation> queue = std::exchange(stream_of(stream).queue, {});
  if (queue.empty()) return cudaSuccess;
  cudaError_t result = cudaSuccess;
  open_device_memory(true);
  for (const Operation& operation : queue) {
    begin_work(operation.submitted_ns);
    if (result == cudaSuccess) result = execute(operation);
    end_work();
  }
  open_device_memory(false);
  set_sticky_error(result);
  return result;
}

cudaError_t finish_all_streams() {
  for (CUstream_st* stream : streams) {
    if (const cudaError_t result = finish_stream(stream); result != cudaSuccess) return result;
  }
  return cudaSuccess;
}

}  // namespace cuda_model

using namespace cuda_model;

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api(__func__, [&] {
    if (flags != cudaStreamNonBlocking) return cudaErrorInvalidValue;
    streams.insert(*stream = new CUstream_st);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const cudaError_t result = api(__func__, [&] { return finish_stream(stream); });
  streams.erase(stream);
  delete stream;
  return result;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api(__func__, [&] {
    return stream_of(stream).capture ? refuse_during_capture() : finish_stream(stream);
  });
}

// A program may poll, so asking makes progress.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api(__func__, [&] {
    if (stream_of(stream).queue.empty() || stream_of(stream).capture)
      return refuse_if_captured(stream);
    finish_stream(stream);
    return cudaErrorNotReady;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api(__func__,
             [] { return is_capturing() ? refuse_during_capture() : finish_all_streams(); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api(__func__, [&] {
    event->time_ns = stream_of(stream).capture ? nullptr : std::make_shared<std::int64_t>(0);
    if (!event->time_ns) return cudaSuccess;
    return submit(stream, {cudaGraphNodeTypeEventRecord, [time_ns = event->time_ns] {
                             *time_ns = device_time_ns();
                             return cudaSuccess;
                           }});
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  return api(__func__, [&] {
    if (!start->time_ns || !end->time_ns) return cudaErrorInvalidResourceHandle;
    if (*start->time_ns == 0 || *end->time_ns == 0) return cudaErrorNotReady;
    *ms = static_cast<float>(*end->time_ns - *start->time_ns) / 1e6F;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return api(__func__, [&] {
    if (stream == nullptr) return cudaErrorStreamCaptureUnsupported;
    if (stream->capture) return cudaErrorIllegalState;
    stream->capture = std::make_unique<CUgraph_st>();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api(__func__, [&] {
    auto captured = std::move(stream_of(stream).capture);
    *graph = nullptr;
    if (!captured) return cudaErrorIllegalState;
    if (std::exchange(stream->spoiled, false)) return cudaErrorStreamCaptureInvalidated;
    *graph = captured.release();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* /*id*/, cudaGraph_t* graph,
                                     const cudaGraphNode_t** /*nodes*/,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData** /*edges*/,
#endif
                                     std::size_t* /*count*/) {
  *graph = stream_of(stream).capture.get();
  *status = *graph == nullptr ? cudaStreamCaptureStatusNone
            : stream->spoiled ? cudaStreamCaptureStatusInvalidated
                              : cudaStreamCaptureStatusActive;
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  if (nodes != nullptr && *count == 0) return cudaErrorInvalidValue;
  *count = nodes != nullptr ? std::min(*count, graph->nodes.size()) : graph->nodes.size();
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = &graph->nodes[i];
  return cudaSuccess;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  *type = node->type;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return api(__func__, [&] {
    *executable = new CUgraphExec_st{std::make_shared<std::vector<CUgraphNode_st>>(graph->nodes)};
    // CUPTI may take the memsets of a graph for kernels if it was attached afterwards.
    for (Operation& node : *(*executable)->nodes) {
      node.looks_like_kernel = node.type == cudaGraphNodeTypeMemset && !is_tracing();
    }
    return cudaSuccess;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api(__func__, [&] {
    if (stream_of(stream).capture) return refuse_during_capture();
    return submit(stream, {cudaGraphNodeTypeGraph, [nodes = executable->nodes] {
                             cudaError_t result = cudaSuccess;
                             for (const Operation& node : *nodes) {
                               if (result == cudaSuccess) result = execute(node);
                             }
                             return result;
                           }});
  });
}
