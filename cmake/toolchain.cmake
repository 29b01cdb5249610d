# Compiler settings.

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  find_program(KERNELPROOF_CCACHE ccache)
  if(KERNELPROOF_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${KERNELPROOF_CCACHE})
    set(CMAKE_CUDA_COMPILER_LAUNCHER ${KERNELPROOF_CCACHE})
  endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Always optimised, whatever the build type: timing unoptimised kernels or timers would mislead.
# No contraction, so that twins and platforms agree on bits; kernels write each FMA explicitly.
set(kernelproof_code_flags -O2 -ffp-contract=off)
# The Python module is a shared library made of the same objects.
list(APPEND kernelproof_code_flags -fPIC -fno-semantic-interposition)
set(kernelproof_warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(KERNELPROOF_WERROR)
  list(APPEND kernelproof_warnings -Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND kernelproof_warnings -Wno-restrict) # False alarms in std::string (GCC bug 105329).
endif()
# GCC spends a sixth of its time collecting garbage, unless it may keep a gigabyte.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1048576>)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${kernelproof_code_flags};${kernelproof_warnings}>")
