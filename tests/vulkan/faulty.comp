#version 450
// y = 2x, for as many elements as it is told.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Push { uint size; };

void main() {
  if (gl_GlobalInvocationID.x < size) y[gl_GlobalInvocationID.x] = 2 * x[gl_GlobalInvocationID.x];
}
