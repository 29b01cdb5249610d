cmake_minimum_required(VERSION 3.25)
project(kernelproof VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Benchmarks kernels by stream and by graph, and proves each result")

option(KERNELPROOF_TESTS "Build the tests, if Catch2 is installed" ${PROJECT_IS_TOP_LEVEL})
option(KERNELPROOF_WERROR "Treat compiler warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(KERNELPROOF_CUDA "Build the CUDA backend, if a toolkit is installed" ON)
option(KERNELPROOF_VULKAN "Build the Vulkan backend, if its header and glslang are installed" ON)
option(KERNELPROOF_ONEDNN "Build the oneDNN variant, if its header is installed" ON)

set(KERNELPROOF_MODULE_PYTHON "" CACHE FILEPATH "Also build the module for this Python, which has nanobind")

include(cmake/toolchain.cmake)
include(cmake/layers.cmake)
include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/provenance.cmake)

# The layers, from the bottom up. Each may include only those before it.
set(kernelproof_layers core store reference trace analysis bench kernels driver cli)
foreach(layer ${kernelproof_layers})
  add_subdirectory(${layer})
endforeach()

if(SKBUILD OR KERNELPROOF_MODULE_PYTHON)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/package.cmake)
else() # The project that has fetched this one needs these for its own CUDA source.
  foreach(name CUDA20_STANDARD_COMPILE_OPTION CUDA20_EXTENSION_COMPILE_OPTION CUDA_COMPILE_FEATURES)
    set(CMAKE_${name} ${CMAKE_${name}} PARENT_SCOPE)
  endforeach()
endif()

if(KERNELPROOF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
