kernelproof_layer(reference FOLDERS declared dense encoder gates judge quant softmax terms window
  USES kernelproof_store)
target_compile_options(kernelproof_reference PRIVATE -fopenmp-simd)
