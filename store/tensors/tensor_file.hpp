// Reads tensors from .npy, .npz, .safetensors, HDF5 and raw files. Errors are InputError, and name
// the file. Every size in a header is checked against the file before memory is taken.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernelproof/tensor.hpp>
#include <memory>

#include "core/system/files.hpp"

namespace kernelproof {

class ZipArchive;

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
  std::int64_t zip_index = -1;
  std::shared_ptr<const ZipArchive> archive;  ///< Kept open only if it is slow to open again.

  std::string obstacle;    ///< Why it cannot be read, and what to do; empty if it can.
  std::string assumption;  ///< What had to be guessed about it, if anything.
};

struct TensorListing {
  std::vector<TensorEntry> entries;
  std::vector<std::string> order;  ///< In which the tensors were computed, if the file states it.
};

/// The format follows from the extension. Some formats are known only well enough to be refused.
bool is_tensor_format(const Path& path);
bool is_hdf5(const Path& path);
/// The files that may describe a raw file, or none if it is no raw file.
std::vector<Path> description_files(const Path& path);

/// A file of one unnamed tensor lends it its stem.
TensorListing list_tensors(const Path& path);
/// The tensor called `name`, or the only one if `name` is empty.
TensorEntry find_tensor(const Path& path, const std::string& name);
/// In C order and the host's byte order.
Tensor read_tensor(const Path& path, const TensorEntry& entry);

}  // namespace kernelproof
