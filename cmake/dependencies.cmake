# ci/common.sh names the Debian package of each.

find_package(benchmark 1.7 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(HDF5 1.10.5 REQUIRED COMPONENTS C)
find_package(hwy 1.0.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/sqlite.cmake)

# oneDNN is loaded at run time. Its own CMake package would demand OpenCL too.
if(KERNELPROOF_ONEDNN)
  find_path(KERNELPROOF_ONEDNN_INCLUDE oneapi/dnnl/dnnl.h)
  find_library(KERNELPROOF_ONEDNN_LIBRARY dnnl)
  if(NOT KERNELPROOF_ONEDNN_INCLUDE OR NOT KERNELPROOF_ONEDNN_LIBRARY)
    message(STATUS "oneDNN not found: its variant will be reported as unavailable")
    set(KERNELPROOF_ONEDNN OFF)
  endif()
endif()

# So is Vulkan's loader.
include(${CMAKE_CURRENT_LIST_DIR}/shaders.cmake)
if(KERNELPROOF_VULKAN)
  find_path(KERNELPROOF_VULKAN_INCLUDE vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include)
  if(NOT KERNELPROOF_VULKAN_INCLUDE OR NOT KERNELPROOF_GLSLANG)
    message(STATUS "No Vulkan headers or no glslangValidator: the Vulkan backend will not be built")
    set(KERNELPROOF_VULKAN OFF)
  endif()
endif()
