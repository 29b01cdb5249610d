kernelproof_layer(analysis
  benchmark_json.cpp capture_candidates.cpp conditions.cpp profile_json.cpp profile_summary.cpp
  repeats.cpp statistics.cpp summary.cpp summary_json.cpp
  USES kernelproof_trace)
