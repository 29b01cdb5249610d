// Reads a tensor in a file a box at a time, in C order and the host's byte order.
#pragma once

#include <functional>
#include <optional>

#include "store/hdf5/hdf5.hpp"
#include "store/tensors/tensor_file.hpp"

namespace kernelproof {

/// Elements that follow each other in C order: part of one axis, and all of each later one.
struct Box {
  Shape start;
  Shape extent;
};

/// Covers a shape, in order, with boxes of at most that many elements.
void for_each_box(const Shape& shape, std::int64_t max_elements,
                  const std::function<void(const Box&)>& on_box);

class TensorReader {
 public:
  /// A raw file's entry may be given any shape of its size. Errors are InputError.
  TensorReader(Path path, TensorEntry entry);

  /// Whether small boxes cost no more than large ones.
  bool is_sequential() const { return file_ && !entry_.fortran_order; }
  void read(const Box& box, std::byte* into) const;

 private:
  void read_fortran(const Box& box, std::byte* into) const;

  Path path_;
  TensorEntry entry_;
  std::optional<InputFile> file_;
  std::optional<hdf5::Reader> hdf5_;
};

}  // namespace kernelproof
