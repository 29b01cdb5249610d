# The functions that declare a layer.

function(kernelproof_precompile target)
  target_precompile_headers(${target} PRIVATE
                            $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp>)
endfunction()

# kernelproof_folders(<target> <folder>...) adds the C++ sources of these folders as one translation
# unit. Most of a file's compile time goes to library templates, which its neighbours use too.
function(kernelproof_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  string(MAKE_C_IDENTIFIER ${ARGV1} group)
  if(SKBUILD) # pip builds once, so nothing is gained by several units in a layer.
    set(group all)
  endif()
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    target_sources(${target} PRIVATE ${sources})
    set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Highway compiles a file by including it again for each instruction set, so it must stand alone.
function(kernelproof_highway_sources)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              COMPILE_DEFINITIONS HWY_DISABLED_TARGETS=HWY_SSSE3)
endfunction()

# The harness's own loops wait for memory, so on x86 they get only AVX2 and plain code. The targets
# past AVX2 have the lower bits.
function(kernelproof_untimed_highway_sources)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|(HWY_AVX2-1))"
    COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# kernelproof_layer(<name> FOLDERS <folder>... USES <library>... [UNTIMED])
# An UNTIMED layer has no inner loop and runs during no measurement, so it is optimised less.
function(kernelproof_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer UNTIMED "" "FOLDERS;USES")
  set(target kernelproof_${name})
  add_library(${target} STATIC)
  kernelproof_folders(${target} ${layer_FOLDERS})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}
                             PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE ${layer_USES} fmt::fmt hwy::hwy)
  if(layer_UNTIMED)
    target_compile_options(${target} PRIVATE -Og)
  else()
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  endif()
  # Layers with the same compiler options share one precompiled header.
  set(kind kernelproof_precompiled_${layer_UNTIMED})
  get_property(owner GLOBAL PROPERTY ${kind})
  if(owner)
    target_precompile_headers(${target} REUSE_FROM ${owner})
  else()
    kernelproof_precompile(${target})
    set_property(GLOBAL PROPERTY ${kind} ${target})
  endif()
endfunction()
