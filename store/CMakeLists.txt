kernelproof_layer(store FOLDERS flat files hdf5 run sqlite tensors
  USES kernelproof_core HDF5::HDF5 kernelproof::libzip SQLite3::SQLite3)
target_compile_options(kernelproof_store PRIVATE -O1) # Its time goes to HDF5, zlib and OpenSSL.
