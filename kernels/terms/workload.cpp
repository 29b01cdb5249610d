#include <kernelproof/workloads.hpp>

#include "kernels/terms/cpu/network.hpp"
#include "reference/terms/problem.hpp"

#ifdef KERNELPROOF_HAS_CUDA
#include "kernels/terms/cuda/network.hpp"
#endif

namespace kernelproof {

Workload split_precision_terms() {
  Workload workload{terms::terms_problem(), {}};
  const auto add = [&](const auto& make, auto prepare) {
    const auto in_form = [=](terms::Form form) {
      return [=](Setup& setup) { return prepare(setup, terms::bind_layers(setup), form); };
    };
    workload.add(make("separate", in_form(terms::Form::separate))).summary =
        "a convolution for each weight term";
    Variant& stacked = workload.add(make("stacked", in_form(terms::Form::stacked)));
    stacked.summary = "one convolution with the output channels [hi | lo]";
    stacked.technique = "Stacking";
    stacked.improves_on = "separate";
  };
  add([](const char* name, auto code) { return cpu_variant(name, code); }, terms::prepare_network);
#ifdef KERNELPROOF_HAS_CUDA
  add([](const char* name, auto code) { return cuda_variant(name, code); }, terms::cuda_network);
#endif
  return workload;
}

}  // namespace kernelproof
