#include "core/pieces.hpp"

#include <atomic>

#include "core/system/bytes.hpp"
#include "core/vectors/memory_loops.hpp"

namespace kernelproof {
namespace {

void widen_piece(const Tensor& tensor, std::int64_t first, std::span<double> into) {
  const std::size_t step = dtype_bytes(tensor.dtype());
  widen_all(tensor.dtype(), &tensor.bytes()[first * step], into.size(), into.data());
}

}  // namespace

std::span<const double> Piece::read(const Tensor& tensor, std::int64_t first, std::int64_t end) {
  const std::span<double> values = room(first, end);
  if (tensor.dtype() == DType::f64) return tensor.values<double>().subspan(first, values.size());
  widen_piece(tensor, first, values);
  return values;
}

Tensor unfilled(DType dtype, const Shape& shape) {
  return {dtype, shape, allocate_unfilled(element_count(shape) * dtype_bytes(dtype))};
}

void generate(Tensor& tensor, const PieceWriter& make) {
  const DType dtype = tensor.dtype();
  const std::size_t step = dtype_bytes(dtype);
  const std::span<std::byte> bytes = tensor.bytes();
  const auto copy = is_large(bytes.size()) ? start_copy_past_cache : copy_through_cache;
  Parts(tensor.size()).each([&](std::int64_t first, std::int64_t end) {
    for (Piece wide, narrow; first < end; first += Piece::most) {
      const std::span<double> values = wide.room(first, end);
      make(first, values);
      auto* const bits =
          std::as_writable_bytes(dtype == DType::f64 ? values : narrow.room(first, end)).data();
      if (dtype != DType::f64) narrow_all(dtype, values.data(), values.size(), bits);
      copy(&bytes[first * step], bits, values.size() * step);
    }
    finish_copies();
  });
}

Tensor transformed(const Tensor& tensor, DType dtype, const PieceWriter& change) {
  Tensor result = unfilled(dtype, tensor.shape());
  generate(result, [&](std::int64_t first, std::span<double> values) {
    widen_piece(tensor, first, values);
    change(first, values);
  });
  return result;
}

Tensor widened(const Tensor& tensor) {
  Tensor wide = unfilled(DType::f64, tensor.shape());
  convert(tensor, wide);
  return wide;
}

void convert(const Tensor& from, Tensor& into) {
  if (from.dtype() == into.dtype()) return copy_bytes(into.bytes().data(), from.bytes());
  generate(into,
           [&](std::int64_t first, std::span<double> values) { widen_piece(from, first, values); });
}

bool any_piece(const Tensor& tensor, const PieceTest& test) {
  std::atomic<bool> found = false;
  Parts(tensor.size()).each([&](std::int64_t first, std::int64_t end) {
    for (Piece piece; first < end && !found; first += Piece::most) {
      if (test(first, piece.read(tensor, first, end))) found = true;
    }
  });
  return found;
}

}  // namespace kernelproof
