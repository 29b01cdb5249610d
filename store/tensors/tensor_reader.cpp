#include "store/tensors/tensor_reader.hpp"

#include <algorithm>
#include <cstring>

#include "core/context.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t fortran_window_bytes = 4096;

}  // namespace

void for_each_box(const Shape& shape, std::int64_t max_elements,
                  const std::function<void(const Box&)>& on_box) {
  Box box{Shape(shape.size()), shape};
  if (element_count(shape) == 0) return;
  if (element_count(shape) <= max_elements) return on_box(box);
  std::size_t axis = shape.size() - 1;
  std::int64_t inner = 1;
  while (inner * shape[axis] <= max_elements) inner *= shape[axis--];
  std::fill_n(box.extent.begin(), axis, 1);
  while (box.start[0] < shape[0]) {
    box.extent[axis] = std::min(max_elements / inner, shape[axis] - box.start[axis]);
    on_box(box);
    box.start[axis] += box.extent[axis];
    for (std::size_t carry = axis; carry > 0 && box.start[carry] == shape[carry]; --carry) {
      box.start[carry] = 0;
      ++box.start[carry - 1];
    }
  }
}

TensorReader::TensorReader(Path path, TensorEntry entry)
    : path_(std::move(path)), entry_(std::move(entry)) {
  with_context(path_.string(), [&] {
    if (is_hdf5(path_)) {
      hdf5_.emplace(path_);
    } else {
      file_.emplace(path_);
    }
  });
}

void TensorReader::read(const Box& box, std::byte* into) const {
  with_context(path_.string(), [&] {
    if (hdf5_) return hdf5_->read_box(entry_.name, entry_.dtype, box.start, box.extent, into);
    const auto width = static_cast<std::int64_t>(dtype_bytes(entry_.dtype));
    const std::span bytes(into, element_count(box.extent) * width);
    if (entry_.fortran_order && box.extent.size() > 1) {
      read_fortran(box, into);
    } else {
      std::int64_t first = 0;
      for (std::size_t axis = 0; axis < box.start.size(); ++axis)
        first = first * entry_.shape[axis] + box.start[axis];
      file_->read(entry_.offset + first * width, bytes);
    }
    for (std::size_t i = 0; entry_.big_endian && i < bytes.size(); i += width)
      std::ranges::reverse(bytes.subspan(i, width));
  });
}

// Goes through the box in the file's order, where the first axis is the fastest.
void TensorReader::read_fortran(const Box& box, std::byte* into) const {
  const std::size_t rank = box.extent.size();
  const auto width = static_cast<std::int64_t>(dtype_bytes(entry_.dtype));
  Shape from_strides(rank, width);
  Shape to_strides(rank, width);
  std::int64_t from = entry_.offset + box.start[0] * width;
  for (std::size_t axis = 1; axis < rank; ++axis) {
    from_strides[axis] = from_strides[axis - 1] * entry_.shape[axis - 1];
    to_strides[rank - 1 - axis] = to_strides[rank - axis] * box.extent[rank - axis];
    from += box.start[axis] * from_strides[axis];
  }
  std::vector<std::byte> window(fortran_window_bytes);
  std::int64_t window_start = -fortran_window_bytes;
  Shape index(rank);
  for (std::int64_t left = element_count(box.extent); left > 0; --left) {
    if (from + width > window_start + fortran_window_bytes) {
      window_start = from;
      file_->read(from,
                  std::span(window).first(std::min(fortran_window_bytes, file_->size() - from)));
    }
    std::memcpy(into, &window[from - window_start], width);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::int64_t step = ++index[axis] < box.extent[axis] ? 1 : 1 - box.extent[axis];
      from += step * from_strides[axis];
      into += step * to_strides[axis];
      if (step == 1) break;
      index[axis] = 0;
    }
  }
}

}  // namespace kernelproof
