#include <kernelproof/kernelproof.hpp>

int main(int argc, char** argv) {
  return kernelproof::run_main(argc, argv,
                               {kernelproof::row_softmax(), kernelproof::dag_softmax()});
}
