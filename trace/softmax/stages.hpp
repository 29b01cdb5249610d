// How far tiled softmax's stages overlap: A finds a tile's sums, B merges a row's, C writes a tile.
#pragma once

#include <cstdint>

#include "store/run/records.hpp"

namespace kernelproof {

struct StageOverlap {
  std::int64_t rows = 0;  ///< As far as the graph's labels go; 0 if it has none.
  std::int64_t tiles = 0;
  /// Tasks of stage 1 or 2 that start strictly before the last one of stage 0 or 1 ends.
  std::int64_t b_before_last_a = 0;
  std::int64_t c_before_last_a = 0;
  std::int64_t c_before_last_b = 0;
};

/// See core/text/fields.hpp.
void fields(auto&& field, StageOverlap& r) {
  field("rows", r.rows);
  field("tiles", r.tiles);
  field("b_before_last_a", r.b_before_last_a);
  field("c_before_last_a", r.c_before_last_a);
  field("c_before_last_b", r.c_before_last_b);
}

StageOverlap stage_overlap(const TaskGraph& graph, const TaskTrace& trace);

}  // namespace kernelproof
