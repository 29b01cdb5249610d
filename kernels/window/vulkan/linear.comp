#version 450
// A matrix product with a thread for each tile; see Form in staged.hpp. Threads share nothing.
#extension GL_GOOGLE_include_directive : require
#include "tiles.glsl"

layout(local_size_x = 64) in;
layout(constant_id = 0) const uint FORM = 0;
const uint RELU = 1, GELU = 2, RESIDUAL = 3, EXPAND = 4, MERGE = 5;

layout(binding = 1) readonly buffer Input { uvec2 inputs[]; };
layout(binding = 2) readonly buffer Added { uvec2 added[]; };
layout(binding = 3) writeonly buffer Output { uvec2 outputs[]; };
layout(push_constant) uniform Push {
  Linear linear;
  uint rows, width;  // `width` is the fine grid's.
};

uvec4 fine_tokens(uvec4 coarse, uint corner) {
  return (coarse / (width / 2) * 2 + corner / 2) * width + coarse % (width / 2) * 2 + corner % 2;
}

void main() {
  const uint index = gl_WorkGroupID.y * gl_NumWorkGroups.x * 64 + gl_GlobalInvocationID.x;
  const uint columns = linear.outputs / 4;
  const uint column = index % columns;
  const uint first = index / columns * 4;
  if (first >= rows) return;
  const uvec4 tokens = min(first + uvec4(0, 1, 2, 3), rows - 1);

  const uint corners = FORM == MERGE ? 4 : 1;
  const uint depth = linear.inputs / 4 / corners;
  mat4 sums = biases(linear, column);
  for (uint corner = 0; corner < corners; ++corner) {
    const uvec4 starts = (FORM == MERGE ? fine_tokens(tokens, corner) : tokens) * depth;
    for (uint k = 0; k < depth; ++k) sums += weights(linear, corner * depth + k, column) * TILE(inputs, starts + k);
  }

  const uint quads = FORM == EXPAND ? columns / 4 : columns;
  const uvec4 places = (FORM == EXPAND ? fine_tokens(tokens, column / quads) : tokens) * quads + column % quads;
  if (FORM == RESIDUAL || FORM == EXPAND) sums += TILE(added, places);
  for (uint i = 0; i < 4; ++i) {
    if (first + i < rows) outputs[places[i]] = pack(FORM == RELU ? max(sums[i], 0) : FORM == GELU ? gelu(sums[i]) : sums[i]);
  }
}
