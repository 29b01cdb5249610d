// One head of attention within a workgroup's window. Shared arrays are [column quad][position in the
// window], so that neighbouring threads read neighbouring quads. Keys and values are needed at all
// 64 positions; queries only inside the grid, which spares a small grid most of the work.
#include "tiles.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const bool POSITION_ONLY = false;

layout(push_constant) uniform PackedLayer {
  ivec2 grid, shift, period;
  uint heads, table;
  Linear before, qkv, project, up, down, after;
};

shared uvec2 work[16 * 64];  // q and k; then the probabilities.
shared uvec2 values[8 * 64];

struct Tile {
  uvec4 positions;
  bvec4 live;  // False where there are too few tokens to fill it.
  uint row;
  uint column;
};

ivec2 origin() { return 8 * ivec2(gl_WorkGroupID.xy) - shift; }

// Where a position reads from. The multiple of the period keeps the remainder's operand positive.
uvec2 source(uint position) {
  const ivec2 place = (origin() + ivec2(position % 8, position / 8) + 8 * period) % period;
  return uvec2(mix(place, period - place, greaterThanEqual(place, grid)));
}

uint token_at(uvec2 place, uint coarseness) { return (place.y >> coarseness) * (grid.x >> coarseness) + (place.x >> coarseness); }

uvec4 source_tokens(Tile tile, uint coarseness) {
  uvec4 tokens;
  for (uint i = 0; i < 4; ++i) tokens[i] = token_at(source(tile.positions[i]), coarseness);
  return tokens;
}

// For positions inside the grid, without the reflection's division.
uint inner_token(uint position, uint coarseness) { return token_at(uvec2(origin() + ivec2(position % 8, position / 8)), coarseness); }

// Tiles that cover the window. A tile's positions are the same corner of their 2x2 groups.
Tile window_tile(uint index) {
  const uint row = index % 16;
  return Tile(row / 2 * 8 + row % 2 + uvec4(0, 2, 4, 6), bvec4(true), row, index / 16);
}

// Tiles that cover the positions inside the grid, or every other one of them on each axis.
Tile inner_tile(uint index, uint stride) {
  const uvec2 low = uvec2(max(-origin(), 0));
  const uvec2 extent = (uvec2(min(grid - origin(), 8)) - low) / stride;
  const uint count = extent.x * extent.y;
  const uint rows = (count + 3) / 4;
  const uvec4 numbers = index % rows + rows * uvec4(0, 1, 2, 3);
  const uvec4 kept = min(numbers, count - 1);
  return Tile((low.y + kept / extent.x * stride) * 8 + low.x + kept % extent.x * stride, lessThan(numbers, uvec4(count)), index % rows, index / rows);
}

#define STORE(quads, first, tile, sums) \
  for (uint i = 0; i < 4; ++i) { if (tile.live[i]) quads[(first) * 64 + tile.positions[i]] = pack(sums[i]); }

uvec4 table_quads(uint head, Tile tile, uint keys) { return table / 4 + (head * 64 + tile.positions) * 16 + keys; }

// Turns q and k in `work` into exp(score - the row's maximum) there. It passes the maxima through
// `values`. A barrier must come before it; it ends with one.
void weigh_keys(uint head, Tile own) {
  const bool busy = own.column < 16;
  mat4 scores = mat4(0);
  if (busy) {
    for (uint k = 0; k < 8; ++k) {
      scores += transpose(TILE(work, (8 + k) * 64 + 4 * own.column + uvec4(0, 1, 2, 3))) * TILE(work, k * 64 + own.positions);
    }
    scores = scores * inversesqrt(32.0) + TILE(weight_quads, table_quads(head, own, own.column));
    const mat4 by_key = transpose(scores);
    values[own.column * 16 + own.row] = pack(clamp(max(max(by_key[0], by_key[1]), max(by_key[2], by_key[3])), -65504, 65504));
  }
  barrier();
  if (busy) {
    vec4 top = vec4(-65504);
    for (uint column = 0; column < 16; ++column) top = max(top, unpack(values[column * 16 + own.row]));
    for (uint i = 0; i < 4; ++i) scores[i] = exp(scores[i] - top[i]);
    STORE(work, own.column, own, scores)
  }
  barrier();
}

// The head's output, for a tile whose column is below 8.
mat4 mix_values(uint head, Tile own) {
  mat4 sums = mat4(0);
  vec4 totals = vec4(0);
  for (uint k = 0; k < 16; ++k) {
    const mat4 shares = POSITION_ONLY ? TILE(weight_quads, table_quads(head, own, k)) : TILE(work, k * 64 + own.positions);
    sums += TILE(values, own.column * 64 + 4 * k + uvec4(0, 1, 2, 3)) * shares;
    totals += vec4(1) * shares;
  }
  for (uint i = 0; i < 4 && !POSITION_ONLY; ++i) sums[i] /= totals[i];
  return sums;
}
