kernelproof_layer(store
  case_file.cpp evidence_file.cpp hdf5_common.cpp hdf5_reader.cpp hdf5_writer.cpp manifest.cpp
  npy.cpp raw_tensor.cpp records.cpp review_bundle.cpp run_folder.cpp safetensors.cpp
  flat_layout.cpp flat_run.cpp gguf.cpp tensor_file.cpp tensor_reader.cpp
  USES kernelproof_core HDF5::HDF5)
