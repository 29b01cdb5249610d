cmake_minimum_required(VERSION 3.25)
project(cuda_rmsnorm LANGUAGES CXX CUDA)

find_package(kernelproof REQUIRED)
add_executable(cuda_rmsnorm main.cu)
target_link_libraries(cuda_rmsnorm PRIVATE kernelproof::kernelproof)
