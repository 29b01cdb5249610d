// Reads a tensor in a file a piece at a time, in C order and the host's byte order.
#pragma once

#include <optional>

#include "store/hdf5/hdf5.hpp"
#include "store/tensors/tensor_file.hpp"
#include "store/tensors/zip_archive.hpp"

namespace kernelproof {

/// Where the file's order is another, it keeps a *band* in memory: part of one axis and all of each
/// later one, which is thick enough that nothing is read or unpacked twice.
class TensorReader {
 public:
  static constexpr std::int64_t usual_band = 1 << 20;  ///< In elements.

  /// Errors are InputError, and name the file.
  explicit TensorReader(TensorEntry entry, std::int64_t least_band = usual_band);

  /// If so, several threads may read at once, and anywhere. Else each read must follow the last.
  bool is_plain() const { return (file_ || entry_.memory) && granule_.empty(); }
  /// Fills `into`, beginning with the element `first`. It never parts a complex number.
  void read(std::int64_t first, std::span<std::byte> into);

 private:
  void read_stored(std::int64_t first, std::span<std::byte> into);
  void read_packed(std::int64_t first, std::span<std::byte> into);
  void read_bytes(std::int64_t offset, std::span<std::byte> into);
  void load_band(std::int64_t first);
  void transpose_band(const Shape& start, const Shape& extent);

  TensorEntry entry_;
  std::int64_t width_;  // Within this class, a complex number is one element.
  std::int64_t least_band_;
  std::optional<InputFile> file_;
  std::optional<ZipMember> member_;
  std::optional<hdf5::Dataset> dataset_;
  Shape granule_;  // What a band must span of each axis; empty if there are no bands.
  Tensor band_;
  std::int64_t band_first_ = 0;
  std::int64_t band_end_ = 0;
};

}  // namespace kernelproof
