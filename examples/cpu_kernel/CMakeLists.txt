cmake_minimum_required(VERSION 3.25)
project(cpu_kernel LANGUAGES CXX)

find_package(kernelproof REQUIRED)
add_executable(cpu_kernel main.cpp)
target_link_libraries(cpu_kernel PRIVATE kernelproof::kernelproof)
