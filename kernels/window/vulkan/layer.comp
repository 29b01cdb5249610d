#version 450
// A whole layer on one window, with a thread for each tile of its 64 tokens. That thread keeps its
// part of the residual stream in registers; all else passes through shared memory, with a barrier
// between each write and the reads on either side of it. Windows write different tokens.
#extension GL_GOOGLE_include_directive : require
#include "attention.glsl"

const uint THREADS = gl_WorkGroupSize.x;
const uint QUADS = THREADS / 16;
const uint HIDDEN_QUADS = QUADS < 16 ? QUADS : 16;  // Of the MLP's, as many as are made at once.

layout(binding = 1) readonly buffer Input { uvec2 inputs[]; };
layout(binding = 2) readonly buffer Added { uvec2 added[]; };  // The skip, or else the input.
layout(binding = 3) writeonly buffer Full { uvec2 fulls[]; };
layout(binding = 4) writeonly buffer After { uvec2 afters[]; };

shared uvec2 tokens[QUADS * 64];

mat4 from_tokens(Linear linear, uint depth, uint column, uvec4 positions) {
  mat4 sums = mat4(0);
  for (uint k = 0; k < QUADS; ++k) sums += weights(linear, depth + k, column) * TILE(tokens, k * 64 + positions);
  return sums;
}

mat4 from_work(Linear linear, uint depth, uint quads, Tile tile) {
  mat4 sums = mat4(0);
  for (uint k = 0; k < quads; ++k) sums += weights(linear, depth + k, tile.column) * TILE(work, k * 64 + tile.positions);
  return sums;
}

// What comes before and after the block is decided at run time, by its weights' shape, so that the
// layers of one width share a pipeline.
mat4 load(Tile tile) {
  const bool expands = before.outputs == 16 * QUADS;
  const uvec2 corner = expands ? source(tile.positions.x) % 2 : uvec2(0);  // Reflection keeps it.
  const uint column = (corner.y * 2 + corner.x) * QUADS + tile.column;
  const uint depth = before.inputs / 4;
  const uvec4 starts = source_tokens(tile, expands ? 1 : 0) * depth;
  mat4 sums = depth > 0 ? biases(before, column) : mat4(0);
  for (uint k = 0; k < depth; ++k) sums += weights(before, k, column) * TILE(inputs, starts + k);
  if (expands || depth == 0) return sums + TILE(added, source_tokens(tile, 0) * QUADS + tile.column);
  return mat4(max(sums[0], 0), max(sums[1], 0), max(sums[2], 0), max(sums[3], 0));
}

// Leaves the normalized tokens in `tokens`, and returns the thread's part of the residual.
mat4 load_normalized(Tile whole, Tile own) {
  mat4 x = load(whole);
  STORE(tokens, whole.column, whole, x)
  barrier();
  const mat4 residual = TILE(tokens, min(own.column, QUADS - 1) * 64 + own.positions);
  if (gl_LocalInvocationIndex < 64) {
    float squares = 0;
    for (uint k = 0; k < QUADS; ++k) {
      const vec4 part = unpack(tokens[k * 64 + gl_LocalInvocationIndex]);
      squares += dot(part, part);
    }
    work[gl_LocalInvocationIndex].x = floatBitsToUint(inverse_rms(squares, QUADS));
  }
  barrier();
  for (uint i = 0; i < 4; ++i) x[i] *= uintBitsToFloat(work[whole.positions[i]].x);
  STORE(tokens, whole.column, whole, x)
  barrier();
  return residual;
}

// Leaves the head's output in `work`.
void attend(uint head, Tile whole, Tile own) {
  if (!POSITION_ONLY) {
    const bool is_key = whole.column >= 8;
    const Tile tile = is_key ? whole : own;
    if (tile.column < (is_key ? 16 : 8)) {
      const mat4 sums = from_tokens(qkv, 0, ((is_key ? heads : 0) + head) * 8 + tile.column % 8, tile.positions);
      STORE(work, tile.column, tile, sums)
    }
    barrier();
    weigh_keys(head, own);
  }
  if (whole.column < 8) {
    const mat4 sums = from_tokens(qkv, 0, ((POSITION_ONLY ? 0 : 2 * heads) + head) * 8 + whole.column, whole.positions);
    STORE(values, whole.column, whole, sums)
  }
  barrier();
  mat4 mixed;
  if (own.column < 8) mixed = mix_values(head, own);
  if (!POSITION_ONLY) barrier();
  if (own.column < 8) STORE(work, own.column, own, mixed)
  barrier();
}

void finish(bool merges) {
  const uint columns = after.outputs / 4;
  const uint coarseness = merges ? 1 : 0;
  for (uint index = gl_LocalInvocationIndex;; index += THREADS) {
    const Tile tile = inner_tile(index, 1 << coarseness);
    if (tile.column >= columns) break;
    mat4 sums = biases(after, tile.column);
    for (uint corner = 0; corner < (merges ? 4 : 1); ++corner) {
      sums += from_tokens(after, corner * QUADS, tile.column, tile.positions + corner / 2 * 8 + corner % 2);
    }
    for (uint i = 0; i < 4; ++i) {
      if (tile.live[i]) afters[inner_token(tile.positions[i], coarseness) * columns + tile.column] = pack(sums[i]);
    }
  }
}

void main() {
  const Tile whole = window_tile(gl_LocalInvocationIndex);
  const Tile own = inner_tile(gl_LocalInvocationIndex, 1);
  const bool busy = own.column < QUADS;
  mat4 x = load_normalized(whole, own);

  for (uint head = 0; head < heads; ++head) {
    attend(head, whole, own);
    if (busy) x += from_work(project, 8 * head, 8, own);
    if (!POSITION_ONLY) barrier();
  }
  if (busy) {
    x += biases(project, own.column);
    STORE(tokens, own.column, own, x)
    x += biases(down, own.column);
  }
  barrier();

  for (uint first = 0; first < 4 * QUADS; first += HIDDEN_QUADS) {
    if (own.column < HIDDEN_QUADS) {
      mat4 hidden = biases(up, first + own.column) + from_tokens(up, 0, first + own.column, own.positions);
      for (uint i = 0; i < 4; ++i) hidden[i] = gelu(hidden[i]);
      STORE(work, own.column, own, hidden)
    }
    barrier();
    if (busy) x += from_work(down, first, HIDDEN_QUADS, own);
    barrier();
  }

  const bool merges = after.inputs == 16 * QUADS;
  const bool has_head = after.inputs == 4 * QUADS;
  for (uint i = 0; i < 4; ++i) {
    if (busy && own.live[i] && !has_head) fulls[inner_token(own.positions[i], 0) * QUADS + own.column] = pack(x[i]);
  }
  if (busy) STORE(tokens, own.column, own, x)
  barrier();
  finish(merges);
}
