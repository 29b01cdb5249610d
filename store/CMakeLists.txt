kernelproof_layer(store FOLDERS flat hdf5 run tensors
  USES kernelproof_core HDF5::HDF5 kernelproof::libzip)
target_compile_options(kernelproof_store PRIVATE -O1) # Its time goes to HDF5, zlib and OpenSSL.
