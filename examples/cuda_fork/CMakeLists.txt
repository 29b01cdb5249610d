cmake_minimum_required(VERSION 3.25)
project(cuda_fork LANGUAGES CXX CUDA)

find_package(kernelproof REQUIRED)
add_executable(cuda_fork main.cu)
target_link_libraries(cuda_fork PRIVATE kernelproof::kernelproof)
