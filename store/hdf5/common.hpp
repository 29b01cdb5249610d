// Shared by the HDF5 reader and writer, the only files that see the library itself.
#pragma once

#include <hdf5.h>

#include <optional>
#include <string>

#include "store/hdf5/hdf5.hpp"

namespace kernelproof::hdf5 {

/// The cause of the last failed call.
std::string last_error();

/// Sets the library up on first use, and gives the access properties for any file.
Handle file_access();

/// The little-endian type for a DType; f16 is laid out as h5py's is.
Handle element_type(DType dtype);
std::optional<DType> dtype_for(hid_t type);
/// The enumeration that h5py reads as bool.
Handle bool_type();
/// UTF-8 of any length.
Handle string_type();

}  // namespace kernelproof::hdf5
