kernelproof_layer(analysis
  benchmark_json.cpp statistics.cpp summary.cpp summary_json.cpp
  USES kernelproof_store)
