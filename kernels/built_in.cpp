#include <kernelproof/workloads.hpp>

namespace kernelproof {

std::vector<Workload> built_in_workloads() {
  return {row_softmax(),           dag_softmax(),     window_layers(),
          split_precision_terms(), batched_encoder(), dequantization()};
}

}  // namespace kernelproof
