#include <kernelproof/workloads.hpp>

#include "kernels/window/network.hpp"
#include "reference/window/network.hpp"

#ifdef KERNELPROOF_HAS_CUDA
#include "kernels/window/cuda/variants.hpp"
#endif
#ifdef KERNELPROOF_HAS_VULKAN
#include "kernels/window/vulkan/variants.hpp"
#endif

namespace kernelproof {

Workload window_layers() {
  Workload workload{window::window_problem(), {}};
  [[maybe_unused]] const auto add = [&](const auto& make, auto staged, auto fused) {
    const auto bound = [](auto prepare) {
      return [=](Setup& setup) { return prepare(setup, window::bind_network(setup)); };
    };
    workload.add(make("staged", bound(staged))).summary = "a kernel for each step of a layer";
    Variant& variant = workload.add(make("fused", bound(fused)));
    variant.summary = "a kernel for each layer";
    variant.technique = "Fusion";
    variant.improves_on = "staged";
  };
#ifdef KERNELPROOF_HAS_CUDA
  add([](const char* name, auto code) { return cuda_variant(name, code); }, window::cuda_staged,
      window::cuda_fused);
#endif
#ifdef KERNELPROOF_HAS_VULKAN
  add([](const char* name, auto code) { return vulkan_variant(name, code); }, window::vulkan_staged,
      window::vulkan_fused);
#endif
  for (const char* name : {"staged", "fused"}) {
    if (workload.variants.size() >= 2) break;
    workload.add({name, "vulkan",
                  [](Setup&) -> Launch { throw Unavailable("built without CUDA and Vulkan"); }});
  }
  return workload;
}

}  // namespace kernelproof
