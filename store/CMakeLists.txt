kernelproof_layer(store FOLDERS flat files hdf5 run sqlite tensors
  USES kernelproof_core HDF5::HDF5 kernelproof::libzip SQLite3::SQLite3)
