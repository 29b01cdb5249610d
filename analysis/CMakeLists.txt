kernelproof_layer(analysis
  benchmark_json.cpp conditions.cpp statistics.cpp summary.cpp summary_json.cpp
  USES kernelproof_store)
