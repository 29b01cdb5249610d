add_executable(kernelproof-fuzz EXCLUDE_FROM_ALL support/fuzz.cpp)
target_include_directories(kernelproof-fuzz PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kernelproof-fuzz PRIVATE kernelproof_analysis fmt::fmt -fsanitize=fuzzer)
if(KERNELPROOF_FUZZ) # See ci/fuzz.
  return()
endif()

find_package(Catch2 QUIET)
if(NOT Catch2_FOUND)
  message(STATUS "Catch2 not found: the tests will not be built")
  return()
endif()
include(Catch)

# Tests see the layers' inner headers. They are compiled for a quick build, not for speed.
add_library(test_support STATIC support/main.cpp support/process.cpp support/test.cpp)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(test_support PUBLIC -O0)
target_link_libraries(test_support PUBLIC kernelproof_core fmt::fmt
                      $<IF:$<VERSION_LESS:${Catch2_VERSION},3>,Catch2::Catch2,Catch2::Catch2WithMain>)

add_executable(kernelproof-tests
  analysis/candidates_test.cpp analysis/compare_test.cpp analysis/parity_test.cpp
  analysis/summary_test.cpp
  bench/cpu_device_test.cpp bench/faults_test.cpp
  cli/resume_test.cpp cli/run_test.cpp
  core/text_formats_test.cpp core/values_test.cpp
  kernels/cpu_softmax_test.cpp kernels/networks_test.cpp
  reference/benchmark_test.cpp reference/compare_test.cpp reference/softmax_gates_test.cpp
  store/case_file_test.cpp store/gguf_test.cpp store/tensor_file_test.cpp
  support/hard_rows.cpp
  trace/profile_test.cpp trace/task_rules_test.cpp trace/task_traces_test.cpp)
target_link_libraries(kernelproof-tests PRIVATE test_support kernelproof::kernelproof hwy::hwy
                      OpenMP::OpenMP_CXX)
target_precompile_headers(kernelproof-tests PRIVATE support/test.hpp ../cmake/precompiled.hpp)
add_dependencies(kernelproof-tests kernelproof)
foreach(program declared planted)
  add_executable(kernelproof-${program} support/${program}.cpp)
  target_link_libraries(kernelproof-${program} PRIVATE kernelproof::kernelproof)
  add_dependencies(kernelproof-tests kernelproof-${program})
endforeach()
foreach(example cpu_kernel race_softmax) # For ci/lint; test_examples.py builds them as users do.
  add_executable(example-${example} EXCLUDE_FROM_ALL ../examples/${example}/main.cpp)
  target_link_libraries(example-${example} PRIVATE kernelproof::kernelproof)
endforeach()
add_library(fake_ggml MODULE support/fake_ggml.cpp)
add_dependencies(kernelproof-tests fake_ggml)
set_target_properties(fake_ggml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(KERNELPROOF_CUDA)
  add_subdirectory(cuda)
endif()
if(KERNELPROOF_VULKAN)
  add_subdirectory(vulkan)
endif()
catch_discover_tests(kernelproof-tests PROPERTIES TIMEOUT 300)

function(has_h5py result candidate)
  execute_process(COMMAND ${candidate} -c "import h5py, matplotlib, scipy" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(KERNELPROOF_PYTHON python3 VALIDATOR has_h5py)
file(GLOB python_tests CONFIGURE_DEPENDS python/test_*.py)
foreach(file ${python_tests})
  cmake_path(GET file STEM name)
  add_test(NAME python/${name} COMMAND ${KERNELPROOF_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python/${name} PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION
    "OK \\(skipped=" ENVIRONMENT
    "KERNELPROOF_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};CMAKE_COMMAND=${CMAKE_COMMAND}")
  if(NOT KERNELPROOF_PYTHON)
    set_tests_properties(python/${name} PROPERTIES DISABLED ON)
  endif()
endforeach()
