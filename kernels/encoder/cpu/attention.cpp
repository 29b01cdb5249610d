#include "kernels/encoder/cpu/attention.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/common/cpu/softmax_math.hpp"

namespace kernelproof::encoder {
namespace {

constexpr std::int64_t tile = 64;

// The scores of some queries against up to a tile of keys, from `first`.
class KeyTile {
 public:
  KeyTile(const Head& head, std::int64_t first) : count(std::min(tile, head.visible - first)) {
    const float scale = 1 / std::sqrt(float{head_columns});
    for (std::int64_t key = 0; key < count; ++key) {
      for (std::int64_t c = 0; c < head_columns; ++c)
        transposed_[c * tile + key] = head.keys[first + key][c] * scale;
    }
  }

  void score(Strided<const float> queries, std::int64_t rows, Strided<float> scores) const {
    for (std::int64_t row = 0; row < rows; ++row)
      std::fill_n(scores[row], padded_columns(count), 0.0F);
    add_product(queries, {transposed_.data(), tile}, scores,
                {rows, padded_columns(count), head_columns});
  }

  const std::int64_t count;

 private:
  std::array<float, head_columns * tile> transposed_{};
};

void clear_output(const Head& head) {
  for (std::int64_t row = 0; row < head.steps; ++row)
    std::fill_n(head.output[row], head_columns, 0.0F);
}

void scale_row(float* row, float factor) {
  for (std::int64_t c = 0; c < head_columns; ++c) row[c] *= factor;
}

}  // namespace

void compute_scores(const Head& head, Strided<float> scores) {
  for (std::int64_t first = 0; first < head.visible; first += tile)
    KeyTile(head, first).score(head.queries, head.steps, scores.from(0, first));
}

void normalize_scores(const Head& head, Strided<float> scores) {
  const softmax::VectorMath& math = softmax::vector_math();
  for (std::int64_t row = 0; row < head.steps; ++row) {
    const softmax::Moments own = math.tile_moments(scores[row], head.visible, scores[row]);
    math.write_tile(nullptr, scores[row], scores[row], head.visible, {own.max, 1 / own.sum});
  }
}

void mix_values(const Head& head, Strided<float> scores) {
  clear_output(head);
  add_product(scores, head.values, head.output, {head.steps, head_columns, head.visible});
}

void attend_in_tiles(const Head& head) {
  const softmax::VectorMath& math = softmax::vector_math();
  std::vector<softmax::Moments> so_far(head.steps, {-INFINITY, 0});
  std::array<float, tile * tile> room{};
  const Strided<float> scores{room.data(), tile};
  clear_output(head);
  for (std::int64_t first = 0; first < head.visible; first += tile) {
    const KeyTile keys(head, first);
    for (std::int64_t top = 0; top < head.steps; top += tile) {
      const std::int64_t rows = std::min(tile, head.steps - top);
      keys.score(head.queries.from(top), rows, scores);
      for (std::int64_t row = 0; row < rows; ++row) {
        softmax::Moments& moments = so_far[top + row];
        const softmax::Moments own = math.tile_moments(scores[row], keys.count, nullptr);
        const float max = std::max(moments.max, own.max);
        const float fading = std::exp(moments.max - max);
        moments = {max, moments.sum * fading + own.sum * std::exp(own.max - max)};
        math.write_tile(scores[row], nullptr, scores[row], keys.count, {max, 1});
        scale_row(head.output[top + row], fading);
      }
      add_product(scores, head.values.from(first), head.output.from(top),
                  {rows, head_columns, keys.count});
    }
  }
  for (std::int64_t row = 0; row < head.steps; ++row)
    scale_row(head.output[row], 1 / so_far[row].sum);
}

}  // namespace kernelproof::encoder
