#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Gate { float gate[]; };
layout(binding = 1) readonly buffer Up { float up[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint size; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i < size) y[i] = gate[i] / (1 + exp(-gate[i])) * up[i];
}
