// Each thread computes a tile of four tokens by four outputs, as a mat4 with a column per token, and
// sums in float32. Tensors are read as "quads" of four fp16 values, which needs no fp16 feature.

struct Linear { uint inputs, outputs, weight, bias; };

vec4 unpack(uvec2 quad) { return vec4(unpackHalf2x16(quad.x), unpackHalf2x16(quad.y)); }

// Rounds to nearest itself, since packHalf2x16 may round toward zero.
uvec2 pack(vec4 values) {
  const uvec4 bits = floatBitsToUint(values);
  const vec4 rounded = mix(uintBitsToFloat((bits + 0xFFFu + (bits >> 13 & 1u)) & ~0x1FFFu), values, isnan(values));
  return uvec2(packHalf2x16(rounded.xy), packHalf2x16(rounded.zw));
}

#define TILE(quads, at) mat4(unpack(quads[(at).x]), unpack(quads[(at).y]), unpack(quads[(at).z]), unpack(quads[(at).w]))

#ifndef NO_WEIGHTS
layout(binding = 0) readonly buffer WeightQuads { uvec2 weight_quads[]; };
layout(binding = 0) readonly buffer WeightPairs { uvec4 weight_pairs[]; };

// Multiplies a tile's inputs 4 * depth to 4 * depth + 3 into its outputs from 4 * column.
mat4 weights(Linear linear, uint depth, uint column) {
  const uint at = linear.weight / 8 + 2 * (depth * (linear.outputs / 4) + column);
  const uvec4 low = weight_pairs[at];
  const uvec4 high = weight_pairs[at + 1];
  return mat4(unpack(low.xy), unpack(low.zw), unpack(high.xy), unpack(high.zw));
}

mat4 biases(Linear linear, uint column) {
  const vec4 bias = unpack(weight_quads[linear.bias / 4 + column]);
  return mat4(bias, bias, bias, bias);
}
#endif

// The tanh form, written with exp: some devices' tanh overflows.
vec4 gelu(vec4 x) { return x / (1 + exp(min(-1.5957691216 * (x + 0.044715 * x * x * x), 80))); }

float inverse_rms(float squares, uint quads) { return inversesqrt(squares / float(4 * quads) + 1e-6); }
