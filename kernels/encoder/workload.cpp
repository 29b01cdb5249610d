#include <kernelproof/workloads.hpp>

#include "kernels/encoder/cpu/network.hpp"
#include "reference/encoder/problem.hpp"

#ifdef KERNELPROOF_HAS_CUDA
#include "kernels/encoder/cuda/network.hpp"
#endif

namespace kernelproof {

Workload batched_encoder() {
  Workload workload{encoder::encoder_problem(), {}};
  const auto add = [&](const char* name, encoder::Attention attention, const char* summary) {
    workload.add(cpu_variant(name, [=](Setup& setup) { return prepare_encoder(setup, attention); }))
        .summary = summary;
#ifdef KERNELPROOF_HAS_CUDA
    workload.add(cuda_variant(name, [=](Setup& setup) { return cuda_encoder(setup, attention); }))
        .summary = summary;
#endif
  };
  add("manual", encoder::Attention::manual, "attention that stores its scores");
  add("flash", encoder::Attention::flash, "attention by an online softmax");
  return workload;
}

}  // namespace kernelproof
