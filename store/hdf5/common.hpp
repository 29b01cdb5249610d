// Shared by the HDF5 reader and writer, the only files that see the library itself.
#pragma once

#include <hdf5.h>

#include <optional>
#include <string>

#include "store/hdf5/hdf5.hpp"

namespace kernelproof::hdf5 {

struct Error {
  std::string cause;
  int system_error = 0;  ///< The errno, if the system refused something.
};
/// Of the call that has just failed.
Error last_error();

/// The access properties for any file.
Handle file_access();

/// The little-endian type for a DType; f16 is laid out as h5py's is.
Handle element_type(DType dtype);
std::optional<DType> dtype_for(hid_t type);
/// The enumeration that h5py reads as bool.
Handle bool_type();
/// UTF-8 of any length.
Handle string_type();

}  // namespace kernelproof::hdf5
