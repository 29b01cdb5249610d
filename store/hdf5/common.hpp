// Shared by the HDF5 reader and writer, the only files that see the library itself.
#pragma once

#include <hdf5.h>

#include <array>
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
/// Throws InputError for the result of a read that has failed.
hid_t check(hid_t result);

Shape shape_of(hid_t space);
/// Also checks that the file really stores that much, in a form that this library can read.
DatasetInfo dataset_info(hid_t dataset);
Shape checked_shape(hid_t dataset, hid_t type);
/// A compound of two floats that are called r and i, as h5py writes it, or real and imag.
struct ComplexType {
  DType part;
  std::array<const char*, 2> names;
};
std::optional<ComplexType> complex_type_of(hid_t type);
void read_box(hid_t dataset, DType dtype, const Shape& start, const Shape& extent, std::byte* into);

// Links can form cycles, and can reach a few objects along very many paths.
inline constexpr int max_tree_depth = 16;
inline constexpr int max_tree_objects = 100'000;

/// A link's name cannot hold a slash or be a dot, so a tree's keys are stored with `%2F` for a
/// slash,
/// `%2E` for a leading dot and `%25` for a per cent sign. The empty key is `%`.
std::string link_name(const std::string& key);
std::string tree_key(const std::string& link);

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
