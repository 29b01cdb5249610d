kernelproof_layer(reference FOLDERS declared dense encoder gates judge loops quant softmax terms window
  USES kernelproof_store)
target_compile_options(kernelproof_reference PRIVATE -ftree-vectorize)
kernelproof_untimed_highway_sources(loops/host.cpp softmax/row_loops.cpp)
