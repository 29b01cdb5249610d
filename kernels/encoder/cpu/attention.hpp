// The encoder's self-attention, for one head of one utterance.
#pragma once

#include "kernels/common/cpu/product.hpp"
#include "kernels/encoder/network.hpp"

namespace kernelproof::encoder {

/// Only the first `visible` keys and values are read, so padding cannot reach a result; and keys
/// are taken in one order from the first, so neither can the padded length.
struct Head {
  Strided<const float> queries, keys, values;
  Strided<float> output;
  std::int64_t steps;
  std::int64_t visible;
};

// `manual`, as three kernels that keep all the scores: steps rows of padded_columns(steps).
void compute_scores(const Head& head, Strided<float> scores);
void normalize_scores(const Head& head, Strided<float> scores);
void mix_values(const Head& head, Strided<float> scores);

/// `flash`: an online softmax over tiles of keys.
void attend_in_tiles(const Head& head);

}  // namespace kernelproof::encoder
