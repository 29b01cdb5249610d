#version 450
// A thread scales one token to a mean square of 1.
#extension GL_GOOGLE_include_directive : require
#define NO_WEIGHTS
#include "tiles.glsl"

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input { uvec2 inputs[]; };
layout(binding = 1) writeonly buffer Output { uvec2 outputs[]; };
layout(push_constant) uniform Push { uint tokens, quads; };

void main() {
  const uint token = gl_WorkGroupID.y * gl_NumWorkGroups.x * 64 + gl_GlobalInvocationID.x;
  if (token >= tokens) return;
  float squares = 0;
  for (uint i = token * quads; i < (token + 1) * quads; ++i) {
    const vec4 x = unpack(inputs[i]);
    squares += dot(x, x);
  }
  const float factor = inverse_rms(squares, quads);
  for (uint i = token * quads; i < (token + 1) * quads; ++i) outputs[i] = pack(unpack(inputs[i]) * factor);
}
