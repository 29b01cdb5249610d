// The softmax problems' buffers as plain pointers, which kernels take by value.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <kernelproof/variant.hpp>

namespace kernelproof::softmax {

/// T is float, Float16 or BFloat16. The arithmetic is always float32.
template <class T>
struct RowsOf {
  const T* input;
  T* output;
  const std::int64_t* offsets;
  std::int64_t count;
  std::int64_t cols;  ///< 0 if the rows differ in length.
  std::int64_t elements;
};

using Rows = RowsOf<float>;

template <class T = float>
RowsOf<T> bind_rows(const Setup& setup) {
  return {setup.data<T>("input"),
          setup.data<T>("output"),
          setup.data<std::int64_t>("offsets"),
          setup.spec().integer("rows"),
          setup.spec().integer("cols"),
          setup.size("input")};
}

/// Calls `prepare` with the rows, in the type that the case has.
template <class Prepare>
auto with_rows(const Setup& setup, Prepare prepare) {
  const DType dtype = setup.spec().buffer("input").dtype;
  if (dtype == DType::f16) return prepare(bind_rows<Float16>(setup));
  if (dtype == DType::bf16) return prepare(bind_rows<BFloat16>(setup));
  return prepare(bind_rows<float>(setup));
}

/// Where `staged` keeps its exponentials, which 16 bits would round once too often.
template <class T>
float* room_for_terms(Setup& setup, const RowsOf<T>& rows) {
  if constexpr (std::is_same_v<T, float>) {
    return rows.output;
  } else {
    return setup.allocate<float>("terms", Role::scratch, {rows.elements});
  }
}

/// What the choice of a kernel depends on.
struct RowWidths {
  std::int64_t longest = 0;
  bool aligned = true;  ///< Every row starts and ends on a multiple of four floats.
};

inline RowWidths row_widths(const Setup& setup) {
  const auto offsets = setup.constant("offsets").values<std::int64_t>();
  RowWidths widths;
  for (std::size_t row = 1; row < offsets.size(); ++row) {
    widths.longest = std::max(widths.longest, offsets[row] - offsets[row - 1]);
    widths.aligned = widths.aligned && offsets[row] % 4 == 0;
  }
  return widths;
}

/// Where a tile lies. Aligned so that a GPU reads it with one load.
struct alignas(16) Tile {
  std::int64_t first;
  std::int32_t size;
  std::int32_t row;
};

struct TiledRows {
  Rows rows;
  const Tile* tiles;
  std::int64_t tile_count;
  const std::int64_t* tile_offsets;
  float* tile_max;
  float* tile_sum;
  float* row_max;
  float* row_sum;
};

inline TiledRows bind_tiled_rows(Setup& setup) {
  const auto offsets = setup.constant("offsets").values<std::int64_t>();
  const std::int64_t tile_size = setup.spec().integer("tile");
  std::vector<std::int64_t> table;  // Two words per Tile, little-endian.
  for (std::int64_t row = 0; row + 1 < static_cast<std::int64_t>(offsets.size()); ++row) {
    for (std::int64_t first = offsets[row]; first < offsets[row + 1]; first += tile_size) {
      const std::int64_t left = offsets[row + 1] - first;
      table.insert(table.end(), {first, (left < tile_size ? left : tile_size) | (row << 32)});
    }
  }
  return {bind_rows(setup),
          reinterpret_cast<const Tile*>(setup.upload("tiles", table)),
          setup.spec().integer("tiles"),
          setup.data<std::int64_t>("tile_offsets"),
          setup.data<float>("tile_max"),
          setup.data<float>("tile_sum"),
          setup.data<float>("row_max"),
          setup.data<float>("row_sum")};
}

}  // namespace kernelproof::softmax
