kernelproof_layer(trace
  kineto.cpp nsight.cpp perfetto.cpp profile.cpp schedule.cpp task_order.cpp task_rules.cpp
  task_sources.cpp
  USES kernelproof_reference SQLite3::SQLite3)
