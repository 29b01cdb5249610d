# The host model. Its objects come first in a link, so they take the place of the runtime and of
# what nvcc compiled into the libraries.

add_library(cuda_model_headers INTERFACE)
target_include_directories(cuda_model_headers INTERFACE include ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(cuda_model_headers INTERFACE kernelproof_cuda_headers fmt::fmt)

add_library(cuda_model OBJECT blocks.cpp clock.cpp cudnn.cpp cupti.cpp device.cpp graphs.cpp
            launches.cpp memory.cpp order.cpp streams.cpp surroundings.cpp symbols.cpp)
target_link_libraries(cuda_model PUBLIC cuda_model_headers Boost::context Threads::Threads)
target_link_options(cuda_model INTERFACE -rdynamic LINKER:--wrap=dlopen)
kernelproof_precompile(cuda_model)

# What CUDA source is compiled with. Misaligned accesses become the device's error.
add_library(cuda_model_source INTERFACE)
target_link_libraries(cuda_model_source INTERFACE cuda_model_headers)
target_compile_options(cuda_model_source INTERFACE -O1 -Wno-unknown-pragmas -fno-strict-aliasing
                       -fsanitize=alignment -fno-sanitize-recover=alignment)

# mutant(<name> <source> <file> <text> <replacement>) copies the kernels with one change in <file>.
# The variants of <source> are then called <name>_fused, <name>_dag and so on.
set(kernels ${PROJECT_SOURCE_DIR}/kernels/softmax/cuda)
file(GLOB kernel_files CONFIGURE_DEPENDS RELATIVE ${kernels} ${kernels}/*)
function(mutant name source changed text replacement)
  foreach(file ${kernel_files})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels}/${file})
    file(READ ${kernels}/${file} code)
    if(file STREQUAL changed)
      string(FIND "${code}" "${text}" place)
      if(place EQUAL -1)
        message(FATAL_ERROR "The mutant ${name} needs \"${text}\" in ${changed}")
      endif()
      string(REPLACE "${text}" "${replacement}" code "${code}")
    endif()
    string(REPLACE "kernels/softmax/cuda/" "" code "${code}")
    string(REPLACE "prepare_" "${name}_" code "${code}")
    # One element type is enough, and compiles three times as fast.
    string(REPLACE "with_rows(setup, [&](auto rows) { return fused(setup, rows); })"
           "fused(setup, bind_rows(setup))" code "${code}")
    string(REGEX REPLACE "(Fragment|RowGroup|TileTasks)" "${name}_\\1" code "${code}")
    file(CONFIGURE OUTPUT ${name}/${file} CONTENT "${code}" @ONLY)
  endforeach()
  set(mutants ${mutants} ${CMAKE_CURRENT_BINARY_DIR}/${name}/${source} PARENT_SCOPE)
endfunction()
mutant(no_barrier fused.cu row_group.cuh "__syncthreads()" "")
mutant(overrun fused.cu fragment.cuh "place(i) < body_) write" "place(i) <= body_) write")
mutant(weak_atomic schedules.cu schedules.cu "add_acquire_release(" "atomicAdd(")
mutant(stale_epoch schedules.cu schedules.cu "signals.epochs[warp_index()] = epoch" "(void)0")
mutant(no_wait schedules.cu schedules.cu "if constexpr (Stage == 2) wait_for_earlier_kernel()" "")

get_property(sources GLOBAL PROPERTY kernelproof_cuda_sources)
set_source_files_properties(${sources} ${mutants} planted.cu ../cuda/branches.cu ../cuda/spin.cu
                            PROPERTIES LANGUAGE CXX)

# The backend and the kernels, plain and under each sanitizer.
set(flags_asan -fsanitize=address -g1)
set(flags_tsan -fsanitize=thread -g1)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND flags_tsan --param=tsan-instrument-func-entry-exit=0) # Fibers have no one call stack.
  # With this sanitizer, GCC 15 raises false alarms in copies of a std::variant.
  list(APPEND flags_tsan -Wno-maybe-uninitialized)
endif()
foreach(flavour plain asan tsan)
  set(backend cuda_model_${flavour})
  add_library(${backend} OBJECT ${sources})
  target_compile_options(${backend} PRIVATE ${flags_${flavour}})
  target_link_libraries(${backend} PRIVATE cuda_model_source)
  kernelproof_precompile(${backend})

  add_library(on_${backend} INTERFACE)
  target_sources(on_${backend} INTERFACE $<TARGET_OBJECTS:${backend}> $<TARGET_OBJECTS:cuda_model>)
  target_link_options(on_${backend} INTERFACE ${flags_${flavour}})
  target_link_libraries(on_${backend} INTERFACE cuda_model kernelproof::kernelproof)

  string(REPLACE -plain "" suffix -${flavour})
  add_executable(kernelproof-cuda-model${suffix} main.cpp planted.cu ../cuda/branches.cu ${mutants})
  target_compile_options(kernelproof-cuda-model${suffix} PRIVATE ${flags_${flavour}})
  target_link_libraries(kernelproof-cuda-model${suffix} PRIVATE cuda_model_source on_${backend})
  add_executable(kernelproof-device-tests-model${suffix} $<TARGET_OBJECTS:device_tests>
                 ../cuda/branches.cu ../cuda/spin.cu)
  target_link_libraries(kernelproof-device-tests-model${suffix} PRIVATE cuda_model_source
                        test_support on_${backend})
  add_dependencies(kernelproof-tests kernelproof-cuda-model${suffix}
                   kernelproof-device-tests-model${suffix})
endforeach()

foreach(example fork matmul rmsnorm step wavefront)
  set(source ${PROJECT_SOURCE_DIR}/examples/cuda_${example}/main.cu)
  set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
  add_executable(example-${example}-model ${source})
  target_link_libraries(example-${example}-model PRIVATE cuda_model_source on_cuda_model_plain)
  add_dependencies(kernelproof-tests example-${example}-model)
endforeach()
if(KERNELPROOF_CUBLAS_INCLUDE)
  target_sources(example-matmul-model PRIVATE cublas.cpp)
  target_compile_definitions(example-matmul-model PRIVATE HAS_CUBLAS)
endif()

if(TARGET kernelproof_bindings)
  kernelproof_module(kernelproof_model_module ${PROJECT_BINARY_DIR}/package-on-model)
  set_source_files_properties(array_library.cu PROPERTIES LANGUAGE CXX)
  target_sources(kernelproof_model_module PRIVATE array_library.cu)
  target_link_libraries(kernelproof_model_module PRIVATE cuda_model_source on_cuda_model_plain)
endif()
