kernelproof_layer(trace FOLDERS graphs profiles profiles/readers softmax tasks
  USES kernelproof_reference Threads::Threads)
