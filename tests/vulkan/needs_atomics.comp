#version 450
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x_id = 1) in;
layout(binding = 0) buffer Y { float y[]; };

void main() {
  atomicAdd(y[0], 1.0);
}
