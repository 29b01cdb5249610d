cmake_minimum_required(VERSION 3.25)
project(cuda_matmul LANGUAGES CXX CUDA)

find_package(kernelproof REQUIRED)
add_executable(cuda_matmul main.cu)
target_link_libraries(cuda_matmul PRIVATE kernelproof::kernelproof)

find_package(CUDAToolkit)
find_path(CUBLAS_INCLUDE cublas_v2.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(TARGET CUDA::cublas AND CUBLAS_INCLUDE)
  target_link_libraries(cuda_matmul PRIVATE CUDA::cublas)
  target_compile_definitions(cuda_matmul PRIVATE HAS_CUBLAS)
endif()
