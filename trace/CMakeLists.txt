kernelproof_layer(trace FOLDERS profiles softmax tasks
  USES kernelproof_reference SQLite3::SQLite3)
