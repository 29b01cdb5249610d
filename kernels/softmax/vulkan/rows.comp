#version 450
#extension GL_GOOGLE_include_directive : require
#include "part.glsl"
#define store_result store_scaled
#include "rows.glsl"
