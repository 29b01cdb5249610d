// Reads a graph's nodes, edges and kernels while it is being captured.
#include <cuda.h>

#include <boost/core/demangle.hpp>
#include <unordered_map>

#include <kernelproof/shared_library.hpp>

#include "bench/devices/cuda/cupti.hpp"
#include "bench/devices/cuda/work_stream.hpp"
#include "core/text/short_names.hpp"

namespace kernelproof::cuda {
namespace {

const SharedLibrary& driver() {
  static const SharedLibrary library("libcuda.so.1");
  return library;
}

// Since CUDA 12.3, it names kernels, and edges have types.
bool is_recent_driver() {
  int version = 0;
  KERNELPROOF_CUDA(cudaDriverGetVersion, &version);
  return version >= 12030;
}

NodeKind kind_of(cudaGraphNode_t node) {
  cudaGraphNodeType type{};
  KERNELPROOF_CUDA(cudaGraphNodeGetType, node, &type);
  switch (type) {
    case cudaGraphNodeTypeKernel: return NodeKind::kernel;
    case cudaGraphNodeTypeMemcpy: return NodeKind::copy;
    case cudaGraphNodeTypeMemset: return NodeKind::fill;
    case cudaGraphNodeTypeHost: return NodeKind::host;
    case cudaGraphNodeTypeGraph: return NodeKind::graph;
    case cudaGraphNodeTypeEmpty: return NodeKind::empty;
    case cudaGraphNodeTypeWaitEvent:
    case cudaGraphNodeTypeEventRecord: return NodeKind::event;
    case cudaGraphNodeTypeMemAlloc:
    case cudaGraphNodeTypeMemFree: return NodeKind::memory;
    default: return NodeKind::other;
  }
}

// This asks the driver, since a runtime knows only its own kernels, and none of a library's.
class KernelTable {
 public:
  explicit KernelTable(std::vector<KernelLaunch>& kernels) : kernels_(kernels) {}

  std::int32_t add(cudaGraphNode_t node) {
    CUDA_KERNEL_NODE_PARAMS given{};
    if (get_parameters_(node, &given) != CUDA_SUCCESS) return -1;
    if (given.func == nullptr)
      KERNELPROOF_FUNCTION(driver(), cuKernelGetFunction)(&given.func, given.kern);
    const auto [known, is_new] = functions_.try_emplace(given.func);
    if (is_new) known->second = describe(given.func);
    KernelLaunch launch = known->second;
    launch.grid = {given.gridDimX, given.gridDimY, given.gridDimZ};
    launch.block = {given.blockDimX, given.blockDimY, given.blockDimZ};
    launch.shared_bytes += given.sharedMemBytes;
    const auto [place, is_first] = places_.try_emplace(launch, kernels_.size());
    if (is_first) kernels_.push_back(launch);
    ++kernels_[place->second].nodes;
    return place->second;
  }

 private:
  static KernelLaunch describe(CUfunction function) {
    const auto attribute = [&](CUfunction_attribute which) {
      int value = 0;
      KERNELPROOF_FUNCTION(driver(), cuFuncGetAttribute)(&value, which, function);
      return value;
    };
    const char* name = "kernel";
    if (is_recent_driver())
      driver().function<CUresult(const char**, CUfunction)>("cuFuncGetName")(&name, function);
    return {.name = boost::core::demangle(name),
            .registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
            .shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
            .local_bytes = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
  }

  std::vector<KernelLaunch>& kernels_;
  decltype(&cuGraphKernelNodeGetParams_v2) get_parameters_ =
      KERNELPROOF_FUNCTION(driver(), cuGraphKernelNodeGetParams_v2);
  std::unordered_map<CUfunction, KernelLaunch> functions_;
  std::map<KernelLaunch, std::int32_t> places_;
};

using NodeNumbers = std::unordered_map<cudaGraphNode_t, std::int32_t>;

NodeNumbers read_nodes(cudaGraph_t graph, Graph& result) {
  std::size_t count = 0;
  KERNELPROOF_CUDA(cudaGraphGetNodes, graph, nullptr, &count);
  std::vector<cudaGraphNode_t> nodes(count);
  if (count > 0) KERNELPROOF_CUDA(cudaGraphGetNodes, graph, nodes.data(), &count);
  NodeNumbers numbers;
  KernelTable kernels(result.record.kernels);
  for (cudaGraphNode_t node : nodes) {
    numbers.emplace(node, numbers.size());
    const NodeKind kind = kind_of(node);
    result.shape.nodes.push_back({kind, kind == NodeKind::kernel ? kernels.add(node) : -1});
    result.node_ids.push_back(profiled_node_id(node));
  }
  return numbers;
}

// An edge's data is eight bytes, of which all are 0 if it simply waits for its producer's end.
std::vector<GraphEdge> read_edges(cudaGraph_t graph, const NodeNumbers& numbers) {
  std::size_t count = 0;
  const auto read = [&](CUgraphNode* from, CUgraphNode* to, std::uint64_t* data) {
    using Untyped = CUresult(CUgraph, CUgraphNode*, CUgraphNode*, std::size_t*);
    using Typed = CUresult(CUgraph, CUgraphNode*, CUgraphNode*, std::uint64_t*, std::size_t*);
    const CUresult status =
        is_recent_driver()
            ? driver().function<Typed>("cuGraphGetEdges_v2")(graph, from, to, data, &count)
            : driver().function<Untyped>("cuGraphGetEdges")(graph, from, to, &count);
    cuda_check(static_cast<cudaError_t>(status), "cuGraphGetEdges");
  };
  read(nullptr, nullptr, nullptr);
  std::vector<CUgraphNode> from(count);
  std::vector<CUgraphNode> to(count);
  std::vector<std::uint64_t> data(count);
  if (count > 0) read(from.data(), to.data(), data.data());
  std::vector<GraphEdge> edges;
  edges.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    edges.push_back({numbers.at(from[i]), numbers.at(to[i]), data[i] != 0 ? 1 : 0});
  return edges;
}

std::string loose_end_of(const Graph& graph, const std::vector<std::int32_t>& awaited) {
  std::vector<bool> is_followed(graph.shape.nodes.size());
  for (const GraphEdge& edge : graph.shape.edges) is_followed[edge.producer] = true;
  for (const std::int32_t node : awaited) is_followed[node] = true;
  const auto loose = std::find(is_followed.begin(), is_followed.end(), false);
  if (loose == is_followed.end()) return "";
  const GraphNode& node = graph.shape.nodes[loose - is_followed.begin()];
  return short_names({node_name(graph.record, node)}, 60)[0];
}

}  // namespace

Graph captured_so_far(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* last = nullptr;
  std::size_t last_count = 0;
#if CUDART_VERSION >= 13000
  const cudaGraphEdgeData* last_data = nullptr;
  KERNELPROOF_CUDA(cudaStreamGetCaptureInfo, stream, &status, nullptr, &graph, &last, &last_data,
                   &last_count);
#else
  KERNELPROOF_CUDA(cudaStreamGetCaptureInfo, stream, &status, nullptr, &graph, &last, &last_count);
#endif
  Graph result;
  if (status != cudaStreamCaptureStatusActive) return result;
  const std::vector<cudaGraphNode_t> last_nodes(last, last + last_count);
  const NodeNumbers numbers = read_nodes(graph, result);
  result.shape.edges = read_edges(graph, numbers);
  result.count();
  std::vector<std::int32_t> awaited;
  awaited.reserve(last_count);
  for (cudaGraphNode_t node : last_nodes) awaited.push_back(numbers.at(node));
  result.loose_end = loose_end_of(result, awaited);
  return result;
}

}  // namespace kernelproof::cuda
