// kernelproof-cuda-model: the usual command line, on the host model of a GPU.
#include <cstdlib>

#include <kernelproof/kernelproof.hpp>
#include <kernelproof/workloads.hpp>

#include "tests/cuda/branches.hpp"
#include "tests/cuda_model/planted.hpp"

int main(int argc, char** argv) {
  kernelproof::Workload rows = kernelproof::row_softmax();
  kernelproof::Workload dag = kernelproof::dag_softmax();
  if (std::getenv("KERNELPROOF_MODEL_PLANTED") != nullptr) {
    kernelproof::test::add_planted_variants(rows, dag);
    return kernelproof::run_main(
        argc, argv,
        {rows, dag, kernelproof::test::cuda_shortcuts(), kernelproof::test::branching_workload()});
  }
  return kernelproof::run_main(argc, argv, kernelproof::built_in_workloads());
}
