// The objects behind the handles of streams, events and graphs.
#pragma once

#include <deque>
#include <set>

#include "tests/cuda_model/model.hpp"

struct CUgraphNode_st {
  cuda_model::Operation operation;
  std::size_t index = 0;
  std::vector<CUgraphNode_st*> after;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
  CUstream_st* origin = nullptr;  ///< Until its capture has ended.
  bool is_spoiled = false;
};

/// A place in a capture.
struct CapturePoint {
  std::shared_ptr<CUgraph_st> graph;
  std::vector<CUgraphNode_st*> nodes;  ///< Those that the next one follows.

  bool is_active() const { return graph && graph->origin != nullptr; }
  void add(cuda_model::Operation operation);
  /// What follows it then follows the other too.
  void merge(const CapturePoint& other);
};

struct CUstream_st {
  std::shared_ptr<cuda_model::Work> last;
  std::shared_ptr<char> queue =
      std::make_shared<char>();  ///< Its work holds this until it has run.
  CapturePoint capture;
  cudaAccessPolicyWindow window{};
  bool is_blocking = false;  ///< It takes turns with the default stream.
};

namespace cuda_model {

CUstream_st& stream_of(cudaStream_t stream);
const std::set<CUstream_st*>& all_streams();

}  // namespace cuda_model
