// A workgroup's hold on a stretch of a row: each thread keeps VECTORS groups of four neighbours.
// Which thread has which element depends only on its place in the stretch, so sums do not depend on
// alignment. The folds take any size of subgroup, and must be reached by the whole workgroup.
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint VECTORS = 1;
layout(constant_id = 2) const bool ALIGNED = false;  // Every row begins and ends at a multiple of 4.
const uint THREADS = gl_WorkGroupSize.x;
const uint CAPACITY = 4 * VECTORS * THREADS;
const float LOWEST = -3.402823466e38;

#ifndef NARROW
layout(binding = 0) readonly buffer Input { float inputs[]; };
layout(binding = 0) readonly buffer Input4 { vec4 inputs4[]; };
float input_at(uint at) { return inputs[at]; }
vec4 inputs_at(uint at) { return inputs4[at / 4]; }
#endif
layout(binding = 1) buffer Output { float outputs[]; };
layout(binding = 1) buffer Output4 { vec4 outputs4[]; };

shared float partial_max[THREADS];
shared float partial_sum[THREADS];
vec4 part[VECTORS];

uint group_index() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }
uint place(uint i) { return 4 * (i * THREADS + gl_LocalInvocationIndex); }

// Past `size`, the input reads as a mask and the output as 0.
void load(bool from_output, uint first, uint size) {
  for (uint i = 0; i < VECTORS; ++i) {
    const uint at = first + place(i);
    part[i] = vec4(from_output ? 0 : uintBitsToFloat(0xFF800000u));
    if (ALIGNED) {
      if (place(i) < size) part[i] = from_output ? outputs4[at / 4] : inputs_at(at);
    } else {
      for (uint j = 0; j < 4; ++j) {
        if (place(i) + j < size) part[i][j] = from_output ? outputs[at + j] : input_at(at + j);
      }
    }
  }
}

void store_scaled(uint first, uint size, float factor) {
  for (uint i = 0; i < VECTORS; ++i) {
    const uint at = first + place(i);
    precise vec4 values = part[i] * factor;
    if (ALIGNED) {
      if (place(i) < size) outputs4[at / 4] = values;
    } else {
      for (uint j = 0; j < 4; ++j) {
        if (place(i) + j < size) outputs[at + j] = values[j];
      }
    }
  }
}

// exp(x - top), exactly 0 for a mask on any device. `top` may be a mask too.
vec4 exp_below(vec4 x, float top) {
  precise vec4 distance = x - max(top, LOWEST);
  return mix(exp(max(distance, -104)), vec4(0), lessThan(distance, vec4(-103)));
}

void exponentiate(float top) {
  for (uint i = 0; i < VECTORS; ++i) part[i] = exp_below(part[i], top);
}

float own_max() {
  vec4 top = part[0];
  for (uint i = 1; i < VECTORS; ++i) top = max(top, part[i]);
  return max(max(top.x, top.y), max(top.z, top.w));
}

float own_sum() {
  precise vec4 sums = part[0];
  for (uint i = 1; i < VECTORS; ++i) sums += part[i];
  precise float sum = (sums.x + sums.y) + (sums.z + sums.w);
  return sum;
}

// A sum in x, and what it has lost in y.
vec2 add_compensated(vec2 sum, float value) {
  precise float addend = value + sum.y;
  precise float total = sum.x + addend;
  precise float lost = addend - (total - sum.x);
  return vec2(total, lost);
}

// The two alternate, so that the barrier of each keeps the other's array from being reused early.
float group_max(float value) {
  value = subgroupMax(value);
  if (subgroupElect()) partial_max[gl_SubgroupID] = value;
  barrier();
  for (uint i = 0; i < gl_NumSubgroups; ++i) value = max(value, partial_max[i]);
  return value;
}

float group_sum(float value) {
  value = subgroupAdd(value);
  if (subgroupElect()) partial_sum[gl_SubgroupID] = value;
  barrier();
  precise float sum = 0;
  for (uint i = 0; i < gl_NumSubgroups; ++i) sum += partial_sum[i];
  return sum;
}
