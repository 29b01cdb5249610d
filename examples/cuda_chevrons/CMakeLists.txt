cmake_minimum_required(VERSION 3.25)
project(cuda_chevrons LANGUAGES CXX CUDA)

find_package(kernelproof REQUIRED)
add_executable(cuda_chevrons main.cu)
target_link_libraries(cuda_chevrons PRIVATE kernelproof::kernelproof)
