// Reads tensors from .npy, .safetensors, HDF5 and raw files. Errors are InputError, and name the
// file. Every size in a header is checked against the file before memory is taken.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernelproof/tensor.hpp>

#include "core/system/files.hpp"

namespace kernelproof {

/// A tensor in a file, not yet read.
struct TensorEntry {
  std::string name;
  DType dtype = DType::f32;
  Shape shape;
  bool shape_stated = true;  ///< False for a raw file with no JSON beside it.

  // Where the elements lie, in every format but HDF5.
  std::int64_t offset = 0;
  bool big_endian = false;
  bool fortran_order = false;
};

/// The format follows from the extension.
bool is_tensor_format(const Path& path);
bool is_hdf5(const Path& path);

/// A file of one unnamed tensor lends it its stem. Tensors of other types than DType's are left
/// out, and named in `skipped`.
std::vector<TensorEntry> list_tensors(const Path& path,
                                      std::vector<std::string>* skipped = nullptr);
/// The tensor called `name`, or the only one if `name` is empty.
TensorEntry find_tensor(const Path& path, const std::string& name);
/// In C order and the host's byte order.
Tensor read_tensor(const Path& path, const TensorEntry& entry);

}  // namespace kernelproof
