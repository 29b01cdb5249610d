kernelproof_layer(trace task_rules.cpp USES kernelproof_store)
