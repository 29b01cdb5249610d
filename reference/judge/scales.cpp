#include "reference/judge/scales.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/pieces.hpp"
#include "reference/judge/float_loops.hpp"

namespace kernelproof {
namespace {

constexpr int binades = 2048;  // The first holds zero, and the last what is not finite.
constexpr int mask_gap_binades = 5;
constexpr std::int64_t least_group_elements = 4096;

struct Binade {
  double squares = 0;
  double count = 0;
};

int binade_of(double value) {
  return static_cast<int>(std::bit_cast<std::uint64_t>(value) << 1 >> 53);
}

double start_of(int binade) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(binade) << 52);
}

std::vector<Binade> count_binades(const Tensor& exact, const Tensor* control, const double* moves) {
  // Neighbours are often of one binade, and would wait for each other in one table.
  constexpr int tables = 4;
  const auto count_part = [&](std::int64_t first, std::int64_t end) {
    std::vector<Binade> found(std::size_t{tables} * binades);
    for (Piece own, theirs; first < end; first += Piece::most) {
      const double* values = &exact.values<double>()[first];
      const std::span<double> squares = own.room(first, end);
      std::ranges::fill(squares, 0);
      if (moves != nullptr) std::copy_n(moves + first, squares.size(), squares.begin());
      if (control != nullptr)
        float_loops().add_squares(squares, theirs.read(*control, first, end).data(), values, 1);
      for (std::size_t i = 0; i < squares.size(); ++i) {
        Binade& binade = found[binade_of(values[i]) * tables + i % tables];
        binade = {binade.squares + squares[i], binade.count + 1};
      }
    }
    return found;
  };
  std::vector<Binade> whole(binades);
  for (const std::vector<Binade>& part : Parts(exact.size()).map(count_part)) {
    for (std::size_t i = 0; i < part.size(); ++i) {
      whole[i / tables].squares += part[i].squares;
      whole[i / tables].count += part[i].count;
    }
  }
  return whole;
}

double least_mask_among(const std::vector<Binade>& found) {
  const auto highest_below = [&](int binade) {
    int below = binade - 1;
    while (below > 0 && found[below].count == 0) --below;
    return below;
  };
  const int lowest_of_top = highest_below(binades - 1) - 1;
  const int next = highest_below(lowest_of_top);
  return next > 0 && lowest_of_top - next > mask_gap_binades ? start_of(lowest_of_top) : INFINITY;
}

}  // namespace

std::int64_t row_length(const Shape& shape) {
  const auto last = std::find_if(shape.rbegin(), shape.rend(), [](auto n) { return n > 1; });
  return last != shape.rend() ? *last : 1;
}

Scales::Scales(const Tensor& exact, const Tensor* control, const Tensor* moves)
    : exact_(exact.values<double>()),
      moves_(moves != nullptr ? moves->values<double>().data() : nullptr),
      row_(row_length(exact.shape())),
      group_rows_(least_group_elements / row_ + 1),
      medians_(moves != nullptr ? exact.size() / row_ : 0),
      found_(medians_.size() / group_rows_ + 1) {
  const std::vector<Binade> found = count_binades(exact, control, moves_);
  least_mask_ = least_mask_among(found);
  for (const Binade& binade : found)
    pooled_.push_back(binade.squares / std::max(binade.count, 1.0));
}

const double* Scales::moves(std::int64_t first) const {
  return moves_ != nullptr ? moves_ + first : nullptr;
}

const double* Scales::medians(std::int64_t first, std::span<double> room) {
  if (moves_ == nullptr) return nullptr;
  const std::int64_t end = first + std::ssize(room);
  for (std::int64_t row = first / row_, at = first; at < end; at = ++row * row_) {
    std::call_once(found_[row / group_rows_], &Scales::find_medians, this, row / group_rows_);
    std::fill_n(&room[at - first], std::min((row + 1) * row_, end) - at, medians_[row]);
  }
  return room.data();
}

void Scales::find_medians(std::int64_t group) {
  std::vector<double> sizes;
  const std::int64_t end = std::min((group + 1) * group_rows_, std::ssize(medians_));
  for (std::int64_t row = group * group_rows_; row < end; ++row) {
    sizes.clear();
    for (std::int64_t i = row * row_; i < (row + 1) * row_; ++i) {
      if (moves_[i] > 0 && std::abs(exact_[i]) < least_mask_) sizes.push_back(std::abs(exact_[i]));
    }
    if (sizes.empty()) continue;
    const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
    std::ranges::nth_element(sizes, middle);
    medians_[row] = *middle;
  }
}

}  // namespace kernelproof
