// Turns a variant's launches into a graph.
#include "bench/devices/cuda/work_stream.hpp"
#include "core/system/clock.hpp"

namespace kernelproof::cuda {
namespace {

// A capture must be ended even after it has failed.
OwnedGraph record(CudaStream& stream, const Launch& launch) {
  KERNELPROOF_CUDA(cudaStreamBeginCapture, stream, cudaStreamCaptureModeGlobal);
  std::string obstacle;
  try {
    launch(stream);
    cuda_check(cudaGetLastError(), "a call");
  } catch (const std::exception& error) {
    obstacle = error.what();
  }
  cudaGraph_t handle = nullptr;
  const cudaError_t ended = cudaStreamEndCapture(stream, &handle);
  OwnedGraph graph(handle);
  if (obstacle.empty() && ended != cudaSuccess) obstacle = "it ended with " + error_text(ended);
  if (obstacle.empty()) return graph;
  throw Unavailable("it cannot be captured: " + obstacle);
}

void count_nodes(cudaGraph_t graph, GraphRecord& record) {
  std::size_t count = 0;
  KERNELPROOF_CUDA(cudaGraphGetNodes, graph, nullptr, &count);
  if (count == 0) return;
  std::vector<cudaGraphNode_t> nodes(count);
  KERNELPROOF_CUDA(cudaGraphGetNodes, graph, nodes.data(), &count);
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    KERNELPROOF_CUDA(cudaGraphNodeGetType, node, &type);
    ++record.nodes;
    if (type == cudaGraphNodeTypeKernel) ++record.kernel_nodes;
  }
}

}  // namespace

GraphRecord captured_so_far(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  KERNELPROOF_CUDA(cudaStreamGetCaptureInfo, stream, &status, nullptr, &graph);
  GraphRecord counts;
  if (status == cudaStreamCaptureStatusActive) count_nodes(graph, counts);
  return counts;
}

Graph capture_graph(CudaStream& stream, const Launch& launch) {
  Graph result;
  const std::int64_t start_ns = now_ns();
  const OwnedGraph graph = record(stream, launch);
  result.record.capture_us = elapsed_us(start_ns);
  count_nodes(graph.get(), result.record);

  const std::int64_t captured_ns = now_ns();
  cudaGraphExec_t handle = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&handle, graph.get(), 0);
  result.record.instantiate_us = elapsed_us(captured_ns);
  if (status != cudaSuccess) {
    throw Unavailable("its graph cannot be instantiated: " + error_text(status));
  }
  result.replay = [executable = std::shared_ptr(OwnedGraphExec(handle)), on = stream.handle()] {
    KERNELPROOF_CUDA(cudaGraphLaunch, executable.get(), on);
  };
  return result;
}

}  // namespace kernelproof::cuda
