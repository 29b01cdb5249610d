#include "core/pieces.hpp"

#include <atomic>

#include "core/system/bytes.hpp"

namespace kernelproof {
namespace {

void widen_piece(const Tensor& tensor, std::int64_t first, std::span<double> into) {
  widen_all(tensor.dtype(), &tensor.bytes()[first * dtype_bytes(tensor.dtype())], into.size(),
            into.data());
}

}  // namespace

std::span<const double> Piece::read(const Tensor& tensor, std::int64_t first, std::int64_t end) {
  const std::span<double> values = room(first, end);
  if (tensor.dtype() == DType::f64) return tensor.values<double>().subspan(first, values.size());
  widen_piece(tensor, first, values);
  return values;
}

void generate(Tensor& tensor, const PieceWriter& make) {
  const DType dtype = tensor.dtype();
  Parts(tensor.size()).each([&](std::int64_t first, std::int64_t end) {
    for (Piece piece; first < end; first += Piece::most) {
      const std::span<double> values = piece.room(first, end);
      if (dtype == DType::f64) {
        make(first, tensor.values<double>().subspan(first, values.size()));
        continue;
      }
      make(first, values);
      narrow_all(dtype, values.data(), values.size(), &tensor.bytes()[first * dtype_bytes(dtype)]);
    }
  });
}

Tensor transformed(const Tensor& tensor, DType dtype, const PieceWriter& change) {
  Tensor result(dtype, tensor.shape());
  generate(result, [&](std::int64_t first, std::span<double> values) {
    widen_piece(tensor, first, values);
    change(first, values);
  });
  return result;
}

Tensor widened(const Tensor& tensor) {
  Tensor wide(DType::f64, tensor.shape());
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
