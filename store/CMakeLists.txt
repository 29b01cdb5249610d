kernelproof_layer(store FOLDERS flat hdf5 run tensors
  USES kernelproof_core HDF5::HDF5 kernelproof::libzip)
