// Joins each softmax problem with its variants, which mean the same on every backend.
#include <kernelproof/softmax.hpp>

#include "kernels/softmax/variants.hpp"
#include "reference/softmax/problems.hpp"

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

Workload assemble(Problem problem, const std::vector<std::vector<Variant>>& backends) {
  Workload workload{std::move(problem), {}};
  for (const std::vector<Variant>& variants : backends) {
    for (const Variant& variant : variants) describe(workload.variants.emplace_back(variant));
  }
  return workload;
}

}  // namespace

Workload row_softmax() { return assemble(row_softmax_problem(), {softmax::cpu_row_variants()}); }

Workload dag_softmax() { return assemble(dag_softmax_problem(), {softmax::cpu_dag_variants()}); }

}  // namespace kernelproof
