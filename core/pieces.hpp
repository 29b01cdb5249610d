// A tensor of any type, as pieces of float64 that stay in a core's cache. Nothing here makes a wide
// copy of the whole, and all but `Piece` works on all cores.
#pragma once

#include <array>
#include <functional>
#include <span>

#include "core/dtype.hpp"
#include "core/system/parallel.hpp"

namespace kernelproof {

class Piece {  // NOLINT(cppcoreguidelines-pro-type-member-init)
 public:
  static constexpr std::int64_t most = 512;

  /// Room for the elements from `first` to `end`, or for as many of them as it holds.
  std::span<double> room(std::int64_t first, std::int64_t end) {
    return std::span(values_).first(std::min(most, end - first));
  }
  /// Those elements. They are valid until the next call.
  std::span<const double> read(const Tensor& tensor, std::int64_t first, std::int64_t end);

 private:
  alignas(64) std::array<double, most> values_;
};

/// A tensor that is about to be written in full. Until then it may hold anything.
Tensor unfilled(DType dtype, const Shape& shape);

/// `first` is the index of the piece's first element.
using PieceWriter = std::function<void(std::int64_t first, std::span<double>)>;
using PieceTest = std::function<bool(std::int64_t first, std::span<const double>)>;

/// Sets the elements to what `make` gives, rounded.
void generate(Tensor& tensor, const PieceWriter& make);
/// A new tensor of that type, with the values that `change` leaves.
Tensor transformed(const Tensor& tensor, DType dtype, const PieceWriter& change);
/// A copy in float64, which shares nothing with it.
Tensor widened(const Tensor& tensor);
/// `into` has the size of `from`.
void convert(const Tensor& from, Tensor& into);

/// It stops soon after it has found one.
bool any_piece(const Tensor& tensor, const PieceTest& test);
template <class Test>
bool any_element(const Tensor& tensor, const Test& test) {
  return any_piece(tensor, [&](std::int64_t /*first*/, std::span<const double> values) {
    return std::ranges::any_of(values, test);
  });
}

/// Calls `add(total, first, values)` on each piece of a part, and gives each part's total.
template <class Total, class Add>
std::vector<Total> totals_of(const Tensor& tensor, const Add& add) {
  return Parts(tensor.size()).map([&](std::int64_t first, std::int64_t end) {
    Total total{};
    for (Piece piece; first < end; first += Piece::most)
      add(total, first, piece.read(tensor, first, end));
    return total;
  });
}

}  // namespace kernelproof
