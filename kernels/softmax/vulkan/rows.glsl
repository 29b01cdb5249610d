// Softmax with a workgroup for each row, in four kernels or in one. Workgroups share nothing.
// The including file defines store_result.

layout(constant_id = 3) const uint KERNEL = 0;
const uint MAX = 0, EXP = 1, SUM = 2, DIVIDE = 3, FUSED = 4, FUSED_WIDE = 5;

layout(binding = 2) readonly buffer Offsets { uvec2 offsets[]; };  // 64-bit, and below 2^32.
layout(binding = 3) buffer ByRow { float by_row[]; };
layout(push_constant) uniform Push { uint rows; };

// A row that is too wide to keep is read twice: for its running maximum and sum, and to write it.
void fused_wide(uint first, uint size) {
  float top = LOWEST;
  vec2 sum = vec2(0);
  for (uint at = 0; at < size; at += CAPACITY) {
    load(false, first + at, size - at);
    const float higher = max(top, own_max());
    exponentiate(higher);
    sum = add_compensated(higher > top ? sum * exp_below(vec4(top), higher).x : sum, own_sum());
    top = higher;
  }
  const float row_max = group_max(top);
  const float factor = 1 / group_sum(sum.x * exp_below(vec4(top), row_max).x);
  for (uint at = 0; at < size; at += CAPACITY) {
    load(false, first + at, size - at);
    exponentiate(row_max);
    store_result(first + at, size - at, factor);
  }
}

void staged(uint row, uint first, uint size) {
  const float given = KERNEL == EXP || KERNEL == DIVIDE ? by_row[row] : 0;
  float top = LOWEST;
  vec2 sum = vec2(0);
  for (uint at = 0; at < size; at += CAPACITY) {
    load(KERNEL >= SUM, first + at, size - at);
    if (KERNEL == MAX) top = max(top, own_max());
    if (KERNEL == EXP) exponentiate(given);
    if (KERNEL == SUM) sum = add_compensated(sum, own_sum());
    if (KERNEL == EXP) store_scaled(first + at, size - at, 1);
    if (KERNEL == DIVIDE) store_result(first + at, size - at, 1 / given);
  }
  if (KERNEL == MAX || KERNEL == SUM) {
    const float total = KERNEL == MAX ? group_max(top) : group_sum(sum.x);
    if (gl_LocalInvocationIndex == 0 && size > 0) by_row[row] = total;
  }
}

void main() {
  const uint row = min(group_index(), rows - 1);
  const uint first = offsets[row].x;
  const uint size = group_index() < rows ? offsets[row + 1].x - first : 0;
  if (KERNEL == FUSED) {
    load(false, first, size);
    exponentiate(group_max(own_max()));
    store_result(first, size, 1 / group_sum(own_sum()));
  } else if (KERNEL == FUSED_WIDE) {
    fused_wide(first, size);
  } else {
    staged(row, first, size);
  }
}
