# The libraries that the build needs. All that are missing are named at once.

include(${CMAKE_CURRENT_LIST_DIR}/shaders.cmake)

# They come from CMAKE_PREFIX_PATH, from beside the compiler, and from the system. CMake would also
# look beside each folder of PATH, and mix some libraries of a conda environment with the system's.
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH OFF)
cmake_path(SET compiler_prefix NORMALIZE ${CMAKE_CXX_COMPILER}/../..)
if(NOT compiler_prefix STREQUAL "/usr/")
  list(PREPEND CMAKE_SYSTEM_PREFIX_PATH ${compiler_prefix})
endif()

set(missing "")
# need(<Debian package> <arguments of find_package>...)
macro(need package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing ${package})
  endif()
endmacro()
need(libbenchmark-dev benchmark 1.7)
need(libboost-dev Boost 1.74 CONFIG)
need(libcli11-dev CLI11 2.1)
need(libfmt-dev fmt 9)
need(libhdf5-dev HDF5 1.10.5 COMPONENTS C)
need(libhwy-dev hwy 1.0.3)
need(nlohmann-json3-dev nlohmann_json 3.11)
need(libssl-dev OpenSSL 3 COMPONENTS Crypto)
need(libsqlite3-dev SQLite3)
need(zlib1g-dev ZLIB)
find_path(KERNELPROOF_LIBZIP_INCLUDE zip.h) # Its own CMake package would demand its tools too.
find_library(KERNELPROOF_LIBZIP_LIBRARY zip)
if(NOT KERNELPROOF_LIBZIP_INCLUDE OR NOT KERNELPROOF_LIBZIP_LIBRARY)
  list(APPEND missing libzip-dev)
endif()
find_path(KERNELPROOF_TOML_INCLUDE toml++/toml.h) # As headers alone, which its CMake package is not.
if(NOT KERNELPROOF_TOML_INCLUDE)
  list(APPEND missing libtomlplusplus-dev)
endif()
if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Libraries are missing, or too old. On Debian 12 or Ubuntu 24.04, run\n"
          "  sudo apt-get install ${missing}\nWithout root, environment.yml gives them from conda-forge. "
          "If they lie elsewhere, name their prefix in CMAKE_PREFIX_PATH.")
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)

add_library(kernelproof::libzip INTERFACE IMPORTED GLOBAL)
target_include_directories(kernelproof::libzip INTERFACE ${KERNELPROOF_LIBZIP_INCLUDE})
target_link_libraries(kernelproof::libzip INTERFACE ${KERNELPROOF_LIBZIP_LIBRARY})
# Newer versions of CMake call the target SQLite3::SQLite3, and warn about its older name.
if(NOT TARGET SQLite3::SQLite3)
  add_library(SQLite3::SQLite3 INTERFACE IMPORTED)
  target_link_libraries(SQLite3::SQLite3 INTERFACE SQLite::SQLite3)
endif()

# Those that are linked. The installed package records their files.
set(kernelproof_linked benchmark::benchmark fmt::fmt HDF5::HDF5 hwy::hwy kernelproof::libzip
    OpenSSL::Crypto SQLite3::SQLite3 ZLIB::ZLIB)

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
if(KERNELPROOF_VULKAN)
  find_path(KERNELPROOF_VULKAN_INCLUDE vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include)
  if(NOT KERNELPROOF_VULKAN_INCLUDE OR NOT KERNELPROOF_GLSLANG)
    message(STATUS "No Vulkan headers or no glslangValidator: the Vulkan backend will not be built")
    set(KERNELPROOF_VULKAN OFF)
  endif()
endif()

if(KERNELPROOF_TESTS)
  find_package(Catch2 QUIET)
endif()
unset(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH) # Programs, such as nvcc, do come from PATH.
