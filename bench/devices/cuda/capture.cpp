// Turns a variant's launches into a graph.
#include "bench/devices/cuda/work_stream.hpp"
#include "core/system/clock.hpp"

namespace kernelproof::cuda {
namespace {

// A capture must be ended even after it has failed. Looking at it is no part of its time.
OwnedGraph record(WorkStream& stream, const Launch& launch, Graph& result) {
  std::int64_t start_ns = now_ns();
  KERNELPROOF_CUDA(cudaStreamBeginCapture, stream, cudaStreamCaptureModeGlobal);
  std::string obstacle;
  try {
    stream.run(launch);
    cuda_check(cudaGetLastError(), "a call");
    const std::int64_t launched_ns = now_ns();
    result = captured_so_far(stream);
    start_ns += now_ns() - launched_ns;
  } catch (const std::exception& error) {
    obstacle = error.what();
  }
  cudaGraph_t handle = nullptr;
  const cudaError_t ended = cudaStreamEndCapture(stream, &handle);
  OwnedGraph graph(handle);
  result.record.capture_us = elapsed_us(start_ns);
  if (obstacle.empty() && ended == cudaErrorStreamCaptureUnjoined) throw UnjoinedBranch(result);
  if (obstacle.empty() && ended != cudaSuccess) obstacle = "it ended with " + error_text(ended);
  if (obstacle.empty()) return graph;
  throw Unavailable("it cannot be captured: " + obstacle);
}

}  // namespace

Graph capture_graph(WorkStream& stream, const Launch& launch) {
  Graph result;
  const OwnedGraph graph = record(stream, launch, result);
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
