add_library(device_tests OBJECT device_test.cpp judge_test.cpp kernels_test.cpp ../support/gated.cpp
            ../support/hard_rows.cpp)
target_link_libraries(device_tests PRIVATE test_support kernelproof_cuda_headers)

# For a real GPU, so CTest does not run it.
add_executable(kernelproof-device-tests $<TARGET_OBJECTS:device_tests> spin.cu)
target_link_libraries(kernelproof-device-tests PRIVATE test_support kernelproof::kernelproof)

# For the GPU bundle.
foreach(example chevrons rmsnorm step)
  add_executable(example-${example} EXCLUDE_FROM_ALL ../../examples/cuda_${example}/main.cu)
  target_link_libraries(example-${example} PRIVATE kernelproof::kernelproof)
endforeach()

find_package(Boost CONFIG QUIET COMPONENTS context)
if(Boost_FOUND AND KERNELPROOF_CUPTI_INCLUDE AND KERNELPROOF_CUDNN_INCLUDE)
  add_subdirectory(../cuda_model ../cuda_model)
  target_sources(kernelproof-tests PRIVATE model_test.cpp)
  target_compile_definitions(kernelproof-tests PRIVATE KERNELPROOF_TEST_CUDA_MODEL)
else()
  message(STATUS "The CUDA host model needs Boost.Context and the headers of CUPTI and cuDNN")
endif()
