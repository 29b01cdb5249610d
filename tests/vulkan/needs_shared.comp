#version 450
layout(local_size_x_id = 1) in;
layout(binding = 0) buffer Y { float y[]; };
layout(constant_id = 0) const uint COUNT = 1;
shared vec4 kept[2 * COUNT];

void main() {
  kept[gl_LocalInvocationIndex] = vec4(y[1]);
  barrier();
  y[0] = kept[0].x;
}
