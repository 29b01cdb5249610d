#version 450
// Adds a checksum of some words to one of the sums. A workgroup owns 8,192 words. Each is mixed with
// its place, one to one, so the order of the sum does not matter and any one change shows.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) buffer Sums { uint sums[]; };
layout(push_constant) uniform Push { uint count; uint first_place; uint slot; };

void main() {
  const uint first = gl_WorkGroupID.x * 8192;
  uint own = 0;
  for (uint i = first + gl_LocalInvocationID.x; i < min(first + 8192, count); i += 64) {
    uint mixed = words[i] + (first_place + i) * 0x9E3779B9u;
    mixed = (mixed ^ (mixed >> 16)) * 0x85EBCA6Bu;
    mixed = (mixed ^ (mixed >> 13)) * 0xC2B2AE35u;
    own += mixed ^ (mixed >> 16);
  }
  atomicAdd(sums[slot], own);
}
