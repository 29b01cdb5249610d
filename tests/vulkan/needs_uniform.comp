#version 450
layout(local_size_x_id = 1) in;
layout(binding = 0) buffer Y { float y[]; };
layout(binding = 1) uniform U { float scale; };

void main() {
  y[0] = scale;
}
