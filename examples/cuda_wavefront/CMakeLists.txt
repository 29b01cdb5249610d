cmake_minimum_required(VERSION 3.25)
project(cuda_wavefront LANGUAGES CXX CUDA)

find_package(kernelproof REQUIRED)
add_executable(cuda_wavefront main.cu)
target_link_libraries(cuda_wavefront PRIVATE kernelproof::kernelproof)
