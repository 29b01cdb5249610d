kernelproof_layer(analysis
  benchmark_json.cpp capture_candidates.cpp conditions.cpp profile_json.cpp profile_summary.cpp
  repeats.cpp seal.cpp statistics.cpp summary.cpp summary_json.cpp verdicts.cpp
  compare/compare.cpp compare/google_benchmark.cpp compare/history.cpp compare/shifts.cpp
  compare/significance.cpp compare/timings.cpp
  export/csv.cpp export/flat.cpp
  parity/batch.cpp parity/dumps.cpp parity/rules.cpp parity/weights.cpp
  report/case_section.cpp report/html.cpp report/report.cpp report/timeline.cpp
  verify/audit.cpp verify/case_record.cpp verify/case_results.cpp verify/flat.cpp verify/run.cpp
  USES kernelproof_trace OpenSSL::Crypto ZLIB::ZLIB)
