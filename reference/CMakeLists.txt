kernelproof_layer(reference
  benchmark.cpp benchmark_gates.cpp compare.cpp dense.cpp fixtures.cpp gates.cpp problem.cpp
  encoder/problem.cpp quant/dequantize.cpp quant/ggml_library.cpp quant/problem.cpp terms/problem.cpp
  softmax/dag_problem.cpp softmax/output_gates.cpp softmax/row_problem.cpp softmax/rows.cpp
  window/layer_check.cpp window/network.cpp window/problem.cpp window/reference.cpp
  USES kernelproof_store)
target_compile_options(kernelproof_reference PRIVATE -fopenmp-simd)
