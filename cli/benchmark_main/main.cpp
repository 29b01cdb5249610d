// The main function of a program that has only BENCHMARK() functions.
#include <kernelproof/kernelproof.hpp>

int main(int argc, char** argv) { return kernelproof::run_main(argc, argv, {}); }
