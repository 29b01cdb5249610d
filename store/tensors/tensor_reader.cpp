#include "store/tensors/tensor_reader.hpp"

#include <algorithm>
#include <cstring>

#include "core/context.hpp"
#include "core/system/host_limits.hpp"
#include "store/tensors/element_codes.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t fortran_band_rows =
    512;  // So that each read from a column is worth its call.
constexpr std::int64_t fortran_tile_elements = 1 << 15;

template <std::size_t Width>
void scatter(const std::byte* tile, std::int64_t rows, std::span<const std::int64_t> columns,
             std::byte* into, std::int64_t row_elements) {
  for (std::int64_t row = 0; row < rows; ++row, into += row_elements * Width) {
    for (std::int64_t i = 0; i < std::ssize(columns); ++i)
      std::memcpy(into + columns[i] * Width, tile + (i * rows + row) * Width, Width);
  }
}

}  // namespace

TensorReader::TensorReader(TensorEntry entry, std::int64_t least_band)
    : entry_(std::move(entry)),
      width_(static_cast<std::int64_t>(dtype_bytes(entry_.dtype)) * (entry_.is_complex ? 2 : 1)),
      least_band_(least_band) {
  with_context(entry_.file.string(), [&] {
    if (!entry_.obstacle.empty()) throw InputError(entry_.obstacle);
    if (entry_.is_complex) entry_.shape.pop_back();
    if (entry_.in_hdf5) {
      granule_ = dataset_.emplace(entry_.file, entry_.name).chunk();
      granule_.resize(std::max<std::size_t>(entry_.shape.size(), 1), 1);
      return;
    }
    if (entry_.zip_index >= 0) {
      member_.emplace(entry_.archive ? *entry_.archive : ZipArchive(entry_.file), entry_.zip_index);
    } else if (!entry_.memory) {
      file_.emplace(entry_.file);
    }
    std::erase(entry_.shape, 1);
    if (!entry_.fortran_order || entry_.shape.size() < 2) return;
    granule_.assign(entry_.shape.size(), 1);
    granule_[0] = member_ ? entry_.shape[0] : std::min(fortran_band_rows, least_band + 1);
  });
}

void TensorReader::read(std::int64_t first, std::span<std::byte> into) {
  with_context(entry_.file.string(), [&] {
    if (into.empty()) return;
    if (entry_.is_packed) return read_packed(first, into);
    if (entry_.is_complex) first /= 2;
    if (granule_.empty()) return read_stored(first, into);
    while (!into.empty()) {
      if (first < band_first_ || first >= band_end_) load_band(first);
      const std::size_t bytes = std::min<std::size_t>(into.size(), (band_end_ - first) * width_);
      std::memcpy(into.data(), &band_.bytes()[(first - band_first_) * width_], bytes);
      into = into.subspan(bytes);
      first += static_cast<std::int64_t>(bytes) / width_;
    }
  });
}

void TensorReader::read_bytes(std::int64_t offset, std::span<std::byte> into) {
  offset += entry_.offset;
  if (file_) return file_->read(offset, into);
  if (member_) return member_->read(offset, into);
  std::memcpy(into.data(), entry_.memory.get() + offset, into.size());
}

void TensorReader::read_stored(std::int64_t first, std::span<std::byte> into) {
  read_bytes(first * width_, into);
  const std::size_t number = dtype_bytes(entry_.dtype);
  for (std::size_t i = 0; entry_.big_endian && i < into.size(); i += number)
    std::ranges::reverse(into.subspan(i, number));
  if (entry_.code == nullptr) return;
  for (std::byte& byte : into) byte = entry_.code->bytes[std::to_integer<int>(byte)];
}

void TensorReader::read_packed(std::int64_t first, std::span<std::byte> into) {
  const std::size_t lead = first % 2;
  std::vector<std::byte> pairs((lead + into.size() + 1) / 2);
  read_bytes(first / 2, pairs);
  for (std::size_t i = lead; i < lead + into.size(); ++i)
    into[i - lead] = entry_.code->bytes[std::to_integer<int>(pairs[i / 2] >> (i % 2 * 4)) & 0xF];
}

void TensorReader::load_band(std::int64_t first) {
  const Shape& shape = entry_.shape;
  Shape start(shape.size());
  Shape extent = shape;
  std::int64_t inner = element_count(shape);
  band_first_ = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    inner /= shape[axis];
    const std::int64_t granule = std::min(granule_[axis], shape[axis]);
    const std::int64_t thickness =
        std::max<std::int64_t>(least_band_ / inner / granule, 1) * granule;
    start[axis] = (first - band_first_) / inner / thickness * thickness;
    extent[axis] = std::min(thickness, shape[axis] - start[axis]);
    band_first_ += start[axis] * inner;
    if (thickness > 1 || inner <= least_band_ || !dataset_) break;
  }
  const std::int64_t count = element_count(extent);
  band_end_ = band_first_ + count;
  if (band_.size() < count * width_) {
    if (count > least_band_)
      require_host_memory(static_cast<double>(count * width_), "reading " + entry_.file.string());
    band_ = Tensor(DType::u8, {count * width_});
  }
  dataset_ ? dataset_->read(entry_.dtype, start, extent, band_.bytes().data())
           : transpose_band(start, extent);
}

// The first axis is the file's fastest, so each *column* of the band lies in one piece there.
void TensorReader::transpose_band(const Shape& start, const Shape& extent) {
  const Shape& shape = entry_.shape;
  const std::int64_t row_elements = element_count(shape) / shape[0];
  const std::int64_t rows = std::min(extent[0], fortran_tile_elements);
  Tensor tile(DType::u8, {fortran_tile_elements * width_});
  std::vector<std::int64_t> columns;  // The place of each in a row.
  for (std::int64_t column = 0; column < row_elements; column += std::ssize(columns)) {
    columns.resize(std::min(fortran_tile_elements / rows, row_elements - column));
    for (std::int64_t i = 0; i < std::ssize(columns); ++i) {
      columns[i] = 0;
      for (std::int64_t rest = column + i, axis = 1; axis < std::ssize(shape);
           rest /= shape[axis++])
        columns[i] = columns[i] * shape[axis] + rest % shape[axis];
    }
    for (std::int64_t row = 0; row < extent[0]; row += rows) {
      const std::int64_t count = std::min(rows, extent[0] - row);
      const std::int64_t at_once = count == shape[0] ? std::ssize(columns) : 1;
      for (std::int64_t i = 0; i < std::ssize(columns); i += at_once) {
        read_stored((column + i) * shape[0] + start[0] + row,
                    tile.bytes().subspan(i * count * width_, at_once * count * width_));
      }
      const auto place = width_ == 1   ? scatter<1>
                         : width_ == 2 ? scatter<2>
                         : width_ == 4 ? scatter<4>
                         : width_ == 8 ? scatter<8>
                                       : scatter<16>;
      place(tile.bytes().data(), count, columns, &band_.bytes()[row * row_elements * width_],
            row_elements);
    }
  }
}

}  // namespace kernelproof
