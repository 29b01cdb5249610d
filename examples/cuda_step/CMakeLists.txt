cmake_minimum_required(VERSION 3.25)
project(cuda_step LANGUAGES CXX CUDA)

find_package(kernelproof REQUIRED)
add_executable(cuda_step main.cu)
target_link_libraries(cuda_step PRIVATE kernelproof::kernelproof)
