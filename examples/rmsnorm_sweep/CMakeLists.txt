cmake_minimum_required(VERSION 3.25)
project(rmsnorm_sweep LANGUAGES CXX)

find_package(kernelproof REQUIRED)
add_executable(rmsnorm_sweep main.cpp)
target_link_libraries(rmsnorm_sweep PRIVATE kernelproof::kernelproof)
