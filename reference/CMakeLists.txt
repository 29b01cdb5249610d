kernelproof_layer(reference
  benchmark.cpp benchmark_gates.cpp fixtures.cpp gates.cpp problem.cpp
  softmax/dag_problem.cpp softmax/output_gates.cpp softmax/row_problem.cpp softmax/rows.cpp
  USES kernelproof_store)
