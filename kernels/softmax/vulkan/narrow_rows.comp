#version 450
// Rows of fp16 or bf16. What part.glsl calls the output holds the float32 terms of `staged`.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_16bit_storage : require
#define NARROW

layout(constant_id = 4) const bool IS_BF16 = false;
layout(binding = 0) readonly buffer Input { uint16_t inputs[]; };
layout(binding = 0) readonly buffer Input4 { uvec2 inputs4[]; };
layout(binding = 4) writeonly buffer Result { uint16_t results[]; };
layout(binding = 4) writeonly buffer Result4 { uvec2 results4[]; };

vec2 widen(uint pair) {
  return IS_BF16 ? uintBitsToFloat(uvec2(pair << 16, pair & 0xFFFF0000u)) : unpackHalf2x16(pair);
}
float input_at(uint at) { return widen(uint(inputs[at])).x; }
vec4 inputs_at(uint at) {
  const uvec2 pairs = inputs4[at / 4];
  return vec4(widen(pairs.x), widen(pairs.y));
}

#include "part.glsl"

// For values from 0 to 1. A device's own conversion may cut off, and may flush subnormals.
uvec4 narrow(vec4 values) {
  const uvec4 bits = floatBitsToUint(values);
  if (IS_BF16) return (bits + 0x8000u) >> 16;
  return mix((bits - (112u << 23) + 0x1000u) >> 13, uvec4(values * 16777216.0 + 0.5),
             lessThan(bits, uvec4(113u << 23)));
}

void store_result(uint first, uint size, float factor) {
  for (uint i = 0; i < VECTORS; ++i) {
    const uint at = first + place(i);
    const uvec4 bits = narrow(part[i] * factor);
    if (ALIGNED) {
      if (place(i) < size) results4[at / 4] = bits.xz | bits.yw << 16;
    } else {
      for (uint j = 0; j < 4; ++j) {
        if (place(i) + j < size) results[at + j] = uint16_t(bits[j]);
      }
    }
  }
}

#include "rows.glsl"
