#include <kernelproof/kernelproof.hpp>
#include <kernelproof/workloads.hpp>

int main(int argc, char** argv) {
  return kernelproof::run_main(argc, argv, kernelproof::built_in_workloads());
}
