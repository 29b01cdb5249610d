#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(binding = 2) buffer Calls { int calls[]; };
layout(binding = 3) buffer Keys { float keys[]; };
layout(binding = 4) buffer Values { float values[]; };
layout(push_constant) uniform Push { int chosen; int elements; };

#define CONSTANT const
#include "../support/shortcuts.inc"

void main() {
  if (gl_GlobalInvocationID.x < elements) take_shortcut(chosen, int(gl_GlobalInvocationID.x), elements);
}
