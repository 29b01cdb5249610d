#version 450
// A workgroup attends with one head in one window, and writes the tokens that lie inside the grid.
#extension GL_GOOGLE_include_directive : require
#include "attention.glsl"

layout(binding = 1) readonly buffer Input { uvec2 inputs[]; };
layout(binding = 2) writeonly buffer Output { uvec2 outputs[]; };

void main() {
  const uint head = gl_WorkGroupID.z;
  const Tile own = inner_tile(gl_LocalInvocationIndex, 1);
  const Tile whole = window_tile(gl_LocalInvocationIndex);
  const uvec4 starts = source_tokens(whole, 0) * (qkv.outputs / 4) + 8 * head + whole.column % 8;
  if (!POSITION_ONLY) {
    for (uint i = 0; i < 4; ++i) work[whole.column * 64 + whole.positions[i]] = inputs[starts[i] + whole.column / 8 * 8 * heads];
    barrier();
    weigh_keys(head, own);
  }
  for (uint i = 0; i < 4; ++i) {
    if (whole.column < 8) values[whole.column * 64 + whole.positions[i]] = inputs[starts[i] + (POSITION_ONLY ? 0 : 16 * heads)];
  }
  barrier();
  if (own.column >= 8) return;
  const mat4 mixed = mix_values(head, own);
  for (uint i = 0; i < 4; ++i) {
    if (own.live[i]) outputs[(inner_token(own.positions[i], 0) * heads + head) * 8 + own.column] = pack(mixed[i]);
  }
}
