cmake_minimum_required(VERSION 3.25)
project(vulkan_shader LANGUAGES CXX)

find_package(kernelproof REQUIRED)
add_executable(vulkan_shader main.cpp)
kernelproof_shaders(vulkan_shader swiglu.comp)
target_link_libraries(vulkan_shader PRIVATE kernelproof::kernelproof)
