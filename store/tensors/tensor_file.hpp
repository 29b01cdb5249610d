// Reads tensors from .npy, .npz, .safetensors, HDF5, torch.save and raw files. Errors are
// InputError, and name the file. Every size in a header is checked against the file before memory
// is taken.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <kernelproof/tensor.hpp>

#include "core/system/files.hpp"

namespace kernelproof {

class ZipArchive;
struct ElementCode;

/// A tensor in a file, not yet read.
struct TensorEntry {
  std::string name;
  Path file;
  DType dtype = DType::f32;  ///< As it is read.
  Shape shape;
  bool shape_stated = true;  ///< False for a raw file with no JSON beside it.
  bool is_complex = false;   ///< Then its last axis holds the real and the imaginary part.
  /// Its elements are bytes whose type the file does not state. That is also an obstacle.
  bool is_untyped = false;

  // Where the elements lie.
  bool in_hdf5 = false;
  std::int64_t offset = 0;
  bool big_endian = false;
  bool fortran_order = false;
  const ElementCode* code = nullptr;
  bool is_packed = false;  ///< Each byte holds two elements, the first in its low bits.
  std::int64_t zip_index = -1;
  std::shared_ptr<const ZipArchive> archive;  ///< Kept open only if it is slow to open again.
  std::shared_ptr<const std::byte> memory;    ///< If another library has read the file.

  std::string obstacle;  ///< Why it cannot be read, and what to do; empty if it can.
};

struct TensorListing {
  std::vector<TensorEntry> entries;
  std::vector<std::string> order;  ///< In which the tensors were computed, if the file states it.
  std::vector<std::string> left_out;  ///< A sentence for each other thing that the file holds.
  std::vector<Path> shards;           ///< Those that a checkpoint's index names.
};

/// Takes the names of NumPy, safetensors and PyTorch, once the entry has its shape. One that is
/// unknown gives it an obstacle.
void set_element_type(TensorEntry& entry, const std::string& name);
/// An untyped entry as that type. Throws InputError unless the type takes one byte.
TensorEntry with_byte_type(TensorEntry entry, const std::string& name);

/// Only PyTorch reads its files, so this is null unless the program is Python.
using TorchFileLister = TensorListing (*)(const Path&);
TorchFileLister& torch_file_lister();

/// The files that may describe a raw file.
std::vector<Path> description_files(const Path& path);

/// A file of one unnamed tensor lends it its stem. So does one whose format is not read.
TensorListing list_tensors(const Path& path);
/// The tensor called `name`, or the only one if `name` is empty.
TensorEntry find_tensor(const Path& path, const std::string& name);
/// In C order and the host's byte order. It must be real.
Tensor read_tensor(const TensorEntry& entry);

}  // namespace kernelproof
