kernelproof_layer(trace FOLDERS profiles tasks USES kernelproof_reference SQLite3::SQLite3)
