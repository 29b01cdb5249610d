// Capture, and graphs.
#include <cuda.h>

#include <map>

#include "tests/cuda_model/streams.hpp"

using namespace cuda_model;

struct CUgraphExec_st {
  struct Node {
    Operation operation;
    std::vector<std::size_t> after;
  };
  std::shared_ptr<std::vector<Node>> nodes = std::make_shared<std::vector<Node>>();
};

namespace {

std::uint64_t last_node_id = 0;
std::map<CUgraph_st*, std::shared_ptr<CUgraph_st>> graphs;

bool is_joined(const CapturePoint& end) {
  std::set<const CUgraphNode_st*> followed(end.nodes.begin(), end.nodes.end());
  for (const CUgraphNode_st& node : end.graph->nodes)
    followed.insert(node.after.begin(), node.after.end());
  return followed.size() == end.graph->nodes.size();
}

cudaError_t replay(const std::vector<CUgraphExec_st::Node>& nodes) {
  const std::int64_t start_ns = device_time_ns();
  const auto end = std::make_shared<Work>();
  for (const CUgraphExec_st::Node& node : nodes) {
    Work work{node.operation};
    work.operation.submitted_ns = start_ns;
    for (const std::size_t earlier : node.after) work.after.push_back(end->after[earlier]);
    end->after.push_back(std::make_shared<Work>(std::move(work)));
  }
  end->operation.submitted_ns = start_ns;
  return run_after_all_it_needs(end);
}

}  // namespace

void CapturePoint::add(Operation operation) {
  operation.node_id = ++last_node_id;
  nodes = {
      &graph->nodes.emplace_back(CUgraphNode_st{std::move(operation), graph->nodes.size(), nodes})};
}

void CapturePoint::merge(const CapturePoint& other) {
  for (CUgraphNode_st* node : other.nodes) {
    for (CUgraphNode_st* earlier : node->after) std::erase(nodes, earlier);
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
}

bool cuda_model::is_capturing() {
  return std::ranges::any_of(all_streams(),
                             [](auto* stream) { return stream->capture.is_active(); });
}

cudaError_t cuda_model::refuse_during_capture() {
  for (CUstream_st* stream : all_streams()) {
    if (stream->capture.is_active()) stream->capture.graph->is_spoiled = true;
  }
  return is_capturing() ? cudaErrorStreamCaptureUnsupported : cudaSuccess;
}

std::uint64_t cuda_model::id_of(cudaGraphNode_t node) { return node->operation.node_id; }

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return api(__func__, [&] {
    if (stream == nullptr) return cudaErrorStreamCaptureUnsupported;
    if (stream->capture.is_active()) return cudaErrorIllegalState;
    stream->capture = {std::make_shared<CUgraph_st>(CUgraph_st{.origin = stream})};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api(__func__, [&] {
    *graph = nullptr;
    if (!stream_of(stream).capture.is_active()) return cudaErrorIllegalState;
    if (stream->capture.graph->origin != stream) return cudaErrorStreamCaptureUnmatched;
    const CapturePoint end = std::exchange(stream->capture, {});
    end.graph->origin = nullptr;
    if (end.graph->is_spoiled) return cudaErrorStreamCaptureInvalidated;
    if (!is_joined(end)) return cudaErrorStreamCaptureUnjoined;
    graphs[*graph = end.graph.get()] = end.graph;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* /*id*/, cudaGraph_t* graph,
                                     const cudaGraphNode_t** nodes,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData** /*edges*/,
#endif
                                     std::size_t* count) {
  const CapturePoint& point = stream_of(stream).capture;
  *status = !point.is_active()        ? cudaStreamCaptureStatusNone
            : point.graph->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                      : cudaStreamCaptureStatusActive;
  *graph = point.graph.get();
  *nodes = point.nodes.data();
  *count = point.nodes.size();
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return graphs.erase(graph) > 0 ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, std::size_t* count) {
  if (nodes != nullptr && *count == 0) return cudaErrorInvalidValue;
  *count = nodes != nullptr ? std::min(*count, graph->nodes.size()) : graph->nodes.size();
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = &graph->nodes[i];
  return cudaSuccess;
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  *type = node->operation.type;
  return cudaSuccess;
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to,
                            CUgraphEdgeData* data, std::size_t* count) {
  std::size_t found = 0;
  for (CUgraphNode_st& node : graph->nodes) {
    for (CUgraphNode_st* earlier : node.after) {
      if (from != nullptr && found < *count) {
        const unsigned char early = node.operation.overlaps(earlier->operation) ? 1 : 0;
        from[found] = earlier;
        to[found] = &node;
        data[found] = {.from_port = early, .type = early};
      }
      ++found;
    }
  }
  *count = found;
  return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  const LaunchShape& shape = node->operation.shape;
  *parameters = {static_cast<CUfunction>(const_cast<void*>(node->operation.kernel)),
                 shape.grid.x,
                 shape.grid.y,
                 shape.grid.z,
                 shape.block.x,
                 shape.block.y,
                 shape.block.z,
                 static_cast<unsigned>(shape.shared_bytes)};
  return node->operation.type == cudaGraphNodeTypeKernel ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return api(__func__, [&] {
    *executable = new CUgraphExec_st;
    for (CUgraphNode_st& node : graph->nodes) {
      CUgraphNode_st clone{node.operation};
      clone.operation.node_id = ++last_node_id;
      // CUPTI may take the memsets of a graph for kernels if it was attached afterwards.
      clone.operation.looks_like_kernel =
          node.operation.type == cudaGraphNodeTypeMemset && !is_tracing();
      trace_clone(&node, &clone);
      auto& added = (*executable)->nodes->emplace_back(CUgraphExec_st::Node{clone.operation});
      for (const CUgraphNode_st* earlier : node.after) added.after.push_back(earlier->index);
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
    if (stream_of(stream).capture.is_active()) return refuse_during_capture();
    return submit(stream,
                  {cudaGraphNodeTypeGraph, [nodes = executable->nodes] { return replay(*nodes); }});
  });
}
