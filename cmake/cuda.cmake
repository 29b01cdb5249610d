# Finds the CUDA toolkit, and turns KERNELPROOF_CUDA off if there is no fit one.

if(KERNELPROOF_CUDA)
  find_package(CUDAToolkit 12 QUIET)
  if(CUDAToolkit_FOUND AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "nvcc")
  endif()
  if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static)
    message(STATUS "No CUDA toolkit of version 12 or later: the CUDA backend will not be built")
    set(KERNELPROOF_CUDA OFF)
  endif()
endif()
if(NOT KERNELPROOF_CUDA)
  return()
endif()

# Machine code for each family, which also runs on its later members, and PTX for newer families.
set(architectures 75-real 80-real 90)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND architectures 100-real 120-real)
endif()
# Compiling for every family takes minutes, so ci/bench and pip ask for this machine's, or for PTX
# alone if it has none. A GPU that is newer than the toolkit still needs the usual ones.
if(KERNELPROOF_CUDA_ARCHITECTURES STREQUAL "own")
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE own ERROR_QUIET)
  string(REPLACE "\n" ";" own "${own}")
  list(FILTER own INCLUDE REGEX "^[0-9]+\\.[0-9]$")
  list(TRANSFORM own REPLACE "\\." "")
  list(REMOVE_DUPLICATES own)
  if(NOT own)
    set(own 75-virtual)
  endif()
  set(KERNELPROOF_CUDA_ARCHITECTURES ${own})
endif()
if(KERNELPROOF_CUDA_ARCHITECTURES)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-arch OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  string(REGEX MATCHALL "[0-9]+" unknown "${KERNELPROOF_CUDA_ARCHITECTURES}")
  list(REMOVE_ITEM unknown ${known})
  if(NOT unknown)
    set(architectures ${KERNELPROOF_CUDA_ARCHITECTURES})
  endif()
endif()
if(DEFINED ENV{CUDAARCHS})
  set(architectures $ENV{CUDAARCHS})
endif()
set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "CUDA architectures")
enable_language(CUDA)
include(${CMAKE_CURRENT_LIST_DIR}/cuda_dialect.cmake)
set(CMAKE_CUDA_STANDARD 20)

set(kernelproof_cuda_flags --fmad=false -lineinfo -Xfatbin=-compress-all -Xcompiler=-fPIC)
set(cuda_warnings -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers,-Wno-restrict)
if(KERNELPROOF_WERROR)
  list(APPEND cuda_warnings -Werror=all-warnings)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${kernelproof_cuda_flags};${cuda_warnings}>")

# Static, so that a binary starts on a machine without CUDA.
set(kernelproof_cuda_runtime $<BUILD_INTERFACE:CUDA::cudart_static>
                             $<INSTALL_INTERFACE:kernelproof::cuda_runtime>)

# What the backend's and the variants' host code is compiled with. cuDNN and CUPTI are loaded at run
# time, so only their headers are needed.
add_library(kernelproof_cuda_headers INTERFACE)
cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH cuda_root)
target_include_directories(kernelproof_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(kernelproof_cuda_headers INTERFACE KERNELPROOF_HAS_CUDA)
set(cuda_hints ${CUDAToolkit_INCLUDE_DIRS} ${cuda_root}/extras/CUPTI/include)
find_path(KERNELPROOF_CUPTI_INCLUDE cupti_activity.h HINTS ${cuda_hints})
find_path(KERNELPROOF_CUDNN_INCLUDE cudnn_graph.h HINTS ${cuda_hints}) # Since cuDNN 9.
foreach(library CUPTI CUDNN)
  if(KERNELPROOF_${library}_INCLUDE)
    target_include_directories(kernelproof_cuda_headers SYSTEM INTERFACE
                               ${KERNELPROOF_${library}_INCLUDE})
    target_compile_definitions(kernelproof_cuda_headers INTERFACE KERNELPROOF_HAS_${library})
  else()
    message(STATUS "No ${library} headers: it will be reported as unavailable")
  endif()
endforeach()

# kernelproof_cuda_sources(<layer> <unit> <source>...) adds to a layer, and notes the sources for the
# tests' host model, which compiles them again. nvcc reads the headers three times for each file, so
# the .cu files become one unit.
function(kernelproof_cuda_sources layer unit)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set(host_sources ${ARGN})
  set(includes ${ARGN})
  list(FILTER host_sources INCLUDE REGEX "\\.cpp$")
  list(FILTER includes INCLUDE REGEX "\\.cu$")
  list(TRANSFORM includes REPLACE "(.+)" "#include \"\\1\"\n")
  list(JOIN includes "" includes)
  file(CONFIGURE OUTPUT ${unit}.cu CONTENT "${includes}")
  target_sources(kernelproof_${layer} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${unit}.cu ${host_sources})
  set_source_files_properties(${host_sources} PROPERTIES UNITY_GROUP cuda)
  target_link_libraries(kernelproof_${layer} PRIVATE $<BUILD_INTERFACE:kernelproof_cuda_headers>)
  set_property(GLOBAL APPEND PROPERTY kernelproof_cuda_sources ${ARGN})
endfunction()
