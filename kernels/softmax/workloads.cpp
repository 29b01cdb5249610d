// Joins each softmax problem with its variants, which mean the same on every backend.
#include <kernelproof/softmax.hpp>

#include "kernels/softmax/cpu/variants.hpp"
#include "reference/softmax/problems.hpp"

#ifdef KERNELPROOF_HAS_CUDA
#include "kernels/softmax/cuda/variants.hpp"
#endif
#ifdef KERNELPROOF_HAS_VULKAN
#include "kernels/softmax/vulkan/variants.hpp"
#endif

namespace kernelproof {
namespace {

void describe(Variant& variant) {
  const std::string& name = variant.name;
  const auto set = [&](const char* summary, const char* technique = "", const char* base = "") {
    variant.summary = summary;
    variant.technique = technique;
    variant.improves_on = base;
  };
  if (name == "staged") set("four kernels: max, exp, sum, divide");
  if (name == "fused") set("one kernel", "Fusion", "staged");
  if (name == "separate") set("a kernel for each of the three stages");
  if (name == "phased") set("one persistent kernel with barriers between the stages");
  if (name == "dag") {
    set("one persistent kernel; a task waits only for its producers", "Dataflow scheduling",
        "separate");
  }
  variant.vendor = name == "onednn" || name == "cudnn";
  if (variant.vendor) set("the vendor's accurate softmax; rows of equal length only");
}

Workload assemble(Problem problem, std::vector<Variant> variants) {
  for (Variant& variant : variants) describe(variant);
  return {std::move(problem), std::move(variants)};
}

}  // namespace

Workload row_softmax() {
  std::vector<Variant> variants = softmax::cpu_row_variants();
#ifdef KERNELPROOF_HAS_CUDA
  variants.insert(variants.end(), {cuda_variant("staged", softmax::prepare_staged),
                                   cuda_variant("fused", softmax::prepare_fused),
                                   cuda_variant("cudnn", softmax::prepare_cudnn)});
#endif
#ifdef KERNELPROOF_HAS_VULKAN
  for (const Variant& variant : softmax::vulkan_row_variants()) variants.push_back(variant);
#endif
  return assemble(row_softmax_problem(), std::move(variants));
}

Workload dag_softmax() {
  std::vector<Variant> variants = softmax::cpu_dag_variants();
#ifdef KERNELPROOF_HAS_CUDA
  variants.insert(variants.end(), {cuda_variant("separate", softmax::prepare_separate),
                                   cuda_variant("phased", softmax::prepare_phased),
                                   cuda_variant("dag", softmax::prepare_dag)});
#endif
#ifdef KERNELPROOF_HAS_VULKAN
  for (const Variant& variant : softmax::vulkan_dag_variants()) variants.push_back(variant);
#endif
  return assemble(dag_softmax_problem(), std::move(variants));
}

}  // namespace kernelproof
