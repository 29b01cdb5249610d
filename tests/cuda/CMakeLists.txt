add_library(device_tests OBJECT device_test.cpp graphs_test.cpp judge_test.cpp kernels_test.cpp ../support/gated.cpp
            ../support/hard_rows.cpp)
target_link_libraries(device_tests PRIVATE test_support kernelproof_cuda_headers)

# For a real GPU, so CTest does not run it.
add_executable(kernelproof-device-tests $<TARGET_OBJECTS:device_tests> branches.cu spin.cu)
target_link_libraries(kernelproof-device-tests PRIVATE test_support kernelproof::kernelproof)

# For the GPU bundle.
foreach(example chevrons fork matmul rmsnorm step)
  add_executable(example-${example} EXCLUDE_FROM_ALL ../../examples/cuda_${example}/main.cu)
  target_link_libraries(example-${example} PRIVATE kernelproof::kernelproof)
endforeach()
find_path(KERNELPROOF_CUBLAS_INCLUDE cublas_v2.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(TARGET CUDA::cublas AND KERNELPROOF_CUBLAS_INCLUDE)
  target_link_libraries(example-matmul PRIVATE CUDA::cublas)
  target_compile_definitions(example-matmul PRIVATE HAS_CUBLAS)
endif()

find_package(Boost CONFIG QUIET COMPONENTS context)
if(Boost_FOUND AND KERNELPROOF_CUPTI_INCLUDE AND KERNELPROOF_CUDNN_INCLUDE)
  add_subdirectory(../cuda_model ../cuda_model)
  target_sources(kernelproof-tests PRIVATE model_graphs_test.cpp model_test.cpp)
  target_compile_definitions(kernelproof-tests PRIVATE KERNELPROOF_TEST_CUDA_MODEL)
else()
  message(STATUS "The CUDA host model needs Boost.Context and the headers of CUPTI and cuDNN")
endif()
