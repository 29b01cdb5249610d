// Tiled softmax: a workgroup runs one task of one stage, or, in the dataflow kernel, an A task. The
// last of those to finish in a row carries on with its B and C tasks. So nothing waits, as Vulkan
// promises no progress between workgroups. Barriers are reached by whole workgroups only.
#include "part.glsl"

layout(constant_id = 3) const uint KERNEL = 0;
const uint STAGE_A = 0, STAGE_B = 1, STAGE_C = 2, DATAFLOW = 3;

layout(binding = 2) readonly buffer Tiles { uvec4 tile_table[]; };  // First (64 bits), size, row.
layout(binding = 3) readonly buffer TileOffsets { uvec2 tile_offsets[]; };
layout(binding = 4) coherent buffer TileMax { float tile_max[]; };
layout(binding = 5) coherent buffer TileSum { float tile_sum[]; };
layout(binding = 6) buffer RowMax { float row_max[]; };
layout(binding = 7) buffer RowSum { float row_sum[]; };
layout(binding = 8) coherent buffer Done { uint done[]; };
layout(push_constant) uniform Push { uint rows, tiles; };

shared bool is_last;

#ifdef TRACED
struct TaskRecord {
  int id, stage, row, tile, sm, worker, visits, padding;
  uvec2 start, end;
};
layout(binding = 9) buffer Records { TaskRecord records[]; };

void begin_task(uint id, uint stage, uint row, uint tile) {
  if (gl_LocalInvocationIndex == 0) {
    records[id].id = int(id);
    records[id].stage = int(stage);
    records[id].row = int(row);
    records[id].tile = int(tile);
    records[id].sm = -1;
    records[id].worker = int(group_index());
    atomicAdd(records[id].visits, 1);
    records[id].start = uvec2(clockRealtime2x32EXT().x, 0);
  }
  barrier();
}

void end_task(uint id) {
  barrier();
  if (gl_LocalInvocationIndex == 0) records[id].end = uvec2(clockRealtime2x32EXT().x, 0);
}
#else
void begin_task(uint id, uint stage, uint row, uint tile) {}
void end_task(uint id) {}
#endif

// The schedules are different pipelines, for which a driver may pick different sizes of subgroup.
// They must give the same bits, so this takes the place of group_sum.
float ordered_sum(float value) {
  partial_sum[gl_LocalInvocationIndex] = value;
  barrier();
  precise vec4 sums = vec4(0);
  for (uint i = 0; i < THREADS; i += 4)
    sums += vec4(partial_sum[i], partial_sum[i + 1], partial_sum[i + 2], partial_sum[i + 3]);
  precise float sum = (sums.x + sums.y) + (sums.z + sums.w);
  return sum;
}

void run_a(uint index) {
  const uvec4 tile = tile_table[index];
  begin_task(index, 0, tile.w, index);
  load(false, tile.x, tile.z);
  const float top = group_max(own_max());
  exponentiate(top);
  const float sum = ordered_sum(own_sum());
  if (gl_LocalInvocationIndex == 0) {
    tile_max[index] = top;
    tile_sum[index] = sum;
  }
  end_task(index);
}

// Returns the row's maximum and sum.
vec2 run_b(uint row) {
  begin_task(tiles + row, 1, row, ~0u);
  const uint own = tile_offsets[row].x + gl_LocalInvocationIndex;
  const uint end = tile_offsets[row + 1].x;
  float top = LOWEST;
  for (uint i = own; i < end; i += THREADS) top = max(top, tile_max[i]);
  top = group_max(top);
  vec2 sum = vec2(0);
  for (uint i = own; i < end; i += THREADS) {
    precise float term = tile_sum[i] * exp_below(vec4(tile_max[i]), top).x;
    sum = add_compensated(sum, term);
  }
  const float total = ordered_sum(sum.x);
  if (gl_LocalInvocationIndex == 0) {
    row_max[row] = top;
    row_sum[row] = total;
  }
  end_task(tiles + row);
  return vec2(top, total);
}

void run_c(uint index, vec2 moments) {
  const uvec4 tile = tile_table[index];
  begin_task(tiles + rows + index, 2, tile.w, index);
  load(false, tile.x, tile.z);
  exponentiate(moments.x);
  precise float factor = 1 / moments.y;
  store_scaled(tile.x, tile.z, factor);
  end_task(tiles + rows + index);
}

void run_dataflow(uint index) {
  run_a(index);
  const uint row = tile_table[index].w;
  const uint first = tile_offsets[row].x;
  const uint end = tile_offsets[row + 1].x;
  memoryBarrierBuffer();
  barrier();
  if (gl_LocalInvocationIndex == 0) is_last = atomicAdd(done[row], 1) + 1 == end - first;
  memoryBarrierBuffer();
  barrier();
  if (!is_last) return;
  const vec2 moments = run_b(row);
  for (uint i = first; i < end; ++i) run_c(i, moments);
}

void main() {
  const uint index = group_index();
  if (index >= (KERNEL == STAGE_B ? rows : tiles)) return;
  if (KERNEL == STAGE_A) run_a(index);
  if (KERNEL == STAGE_B) run_b(index);
  if (KERNEL == STAGE_C) run_c(index, vec2(row_max[tile_table[index].w], row_sum[tile_table[index].w]));
  if (KERNEL == DATAFLOW) run_dataflow(index);
}
