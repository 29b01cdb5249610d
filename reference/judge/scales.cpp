#include "reference/judge/scales.hpp"

#include <algorithm>
#include <cmath>

namespace kernelproof {
namespace {

constexpr int mask_gap_binades = 5;
constexpr std::int64_t least_group_elements = 4096;

// There, however small it is.
Tensor doubles_at(Site site, std::int64_t count) {
  return tensor_at(site, DType::f64, {count}, allocate_at(site, count * sizeof(double)));
}

template <class T = double>
T* elements_at(Site site, const Tensor& tensor) {
  return reinterpret_cast<T*>(address_at(site, tensor));
}

std::vector<Binade> count_binades(Site site, const Tensor& exact, const Tensor* control,
                                  const Tensor* moves) {
  const Loops& loops = loops_at(site);
  const int tables = loops.own.binade_tables;
  const auto count_part = [&](std::int64_t first, std::int64_t end) {
    const Tensor zeros(DType::f64, {std::int64_t{2} * tables * binades});
    Tensor found = doubles_at(site, zeros.size());
    convert(zeros, found);
    for (Stretch at(site, first, end); at.next();) {
      const Doubles values = at.read(exact);
      const std::span<double> squares = moves != nullptr ? at.copy(*moves) : at.zeros();
      if (control != nullptr)
        loops.add_squares(squares, at.read(*control).data(), values.data(), 1);
      loops.own.add_to_binades(values, squares.data(), elements_at<Binade>(site, found));
    }
    return found;
  };
  std::vector<Binade> whole(binades);
  for (const Tensor& part : parts_at(site, exact.size()).map(count_part)) {
    const Binade* found = elements_at<Binade>(on_host, part);
    for (int i = 0; i < tables * binades; ++i) {
      whole[i / tables].squares += found[i].squares;
      whole[i / tables].count += found[i].count;
    }
  }
  return whole;
}

// A GPU counts a row's elements in 32 bits.
Site site_of_scales(const Tensor& exact, const Tensor* moves) {
  const Site site = site_of(exact);
  const std::int64_t row = row_length(exact.shape());
  if (site == on_host || moves == nullptr) return site;
  return site_of(*moves) != on_host && row <= UINT32_MAX &&
                 site->can_spare(exact.byte_count() / row)
             ? site
             : on_host;
}

double least_mask_among(const std::vector<Binade>& found) {
  const auto highest_below = [&](int binade) {
    int below = binade - 1;
    while (below > 0 && found[below].count == 0) --below;
    return below;
  };
  const int lowest_of_top = highest_below(binades - 1) - 1;
  const int next = highest_below(lowest_of_top);
  return next > 0 && lowest_of_top - next > mask_gap_binades ? power_of_two(lowest_of_top - 1023)
                                                             : INFINITY;
}

}  // namespace

std::int64_t row_length(const Shape& shape) {
  const auto last = std::find_if(shape.rbegin(), shape.rend(), [](auto n) { return n > 1; });
  return last != shape.rend() ? *last : 1;
}

Scales::Scales(const Tensor& exact, const Tensor* control, const Tensor* moves)
    : exact_(exact),
      moves_(moves),
      row_(row_length(exact.shape())),
      pooled_(doubles_at(site_of_scales(exact, moves), binades)),
      group_rows_(site() != on_host ? exact.size() : least_group_elements / row_ + 1),
      medians_(moves != nullptr ? doubles_at(site(), exact.size() / row_) : Tensor()),
      found_(medians_.size() / group_rows_ + 1) {
  const std::vector<Binade> found = count_binades(site(), exact, control, moves);
  least_mask_ = least_mask_among(found);
  std::vector<double> pooled(binades);
  std::ranges::transform(found, pooled.begin(), [](const Binade& binade) {
    return binade.squares / std::max(binade.count, 1.0);
  });
  convert(Tensor::of(pooled), pooled_);
  if (site() != on_host && moves != nullptr)
    std::call_once(found_[0], &Scales::find_medians, this, 0);
}

void Scales::add_to(Stretch& at, Elements& elements, RoundingRule& rule) {
  rule.pooled = elements_at(at.site(), pooled_);
  if (moves_ == nullptr) return;
  const std::span<double> medians = at.room();
  const std::int64_t last_row = (at.first() + std::ssize(medians) - 1) / row_;
  for (std::int64_t group = at.first() / row_ / group_rows_; group <= last_row / group_rows_;
       ++group)
    std::call_once(found_[group], &Scales::find_medians, this, group);
  loops_at(at.site()).own.spread_rows(medians, at.first(), row_, elements_at(at.site(), medians_));
  elements.moves = at.read(*moves_).data();
  elements.medians = medians.data();
}

void Scales::find_medians(std::int64_t group) {
  const std::int64_t first = group * group_rows_;
  const std::size_t rows = std::min(group_rows_, medians_.size() - first);
  loops_at(site()).own.find_medians({elements_at(site(), exact_) + first * row_,
                                     elements_at(site(), *moves_) + first * row_,
                                     row_,
                                     {elements_at(site(), medians_) + first, rows}},
                                    least_mask_);
}

}  // namespace kernelproof
