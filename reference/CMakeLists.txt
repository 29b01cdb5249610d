kernelproof_layer(reference FOLDERS declared dense encoder gates judge quant softmax terms window
  USES kernelproof_store)
target_compile_options(kernelproof_reference PRIVATE -ftree-vectorize)
kernelproof_untimed_highway_sources(gates/tally.cpp judge/float_loops.cpp softmax/row_loops.cpp)
