target_sources(kernelproof-tests PRIVATE device_test.cpp layers_test.cpp)
target_compile_definitions(kernelproof-tests PRIVATE KERNELPROOF_TEST_VULKAN)

add_executable(kernelproof-vulkan-planted planted.cpp)
kernelproof_shaders(kernelproof-vulkan-planted faulty.comp needs_atomics.comp needs_shared.comp
                    needs_uniform.comp shortcuts.comp)
target_include_directories(kernelproof-vulkan-planted PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(kernelproof-vulkan-planted PRIVATE kernelproof::kernelproof)

# A loader that passes calls on to the real one, and plants the faults of a driver.
add_library(faulty_loader MODULE faulty_loader.cpp)
target_include_directories(faulty_loader SYSTEM PRIVATE ${KERNELPROOF_VULKAN_INCLUDE})
target_link_libraries(faulty_loader PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(faulty_loader PROPERTIES PREFIX "" OUTPUT_NAME libvulkan SUFFIX .so.1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/faulty-loader)
add_dependencies(kernelproof-tests kernelproof-vulkan-planted faulty_loader)
# Tests name it in LD_LIBRARY_PATH, which conda's kind of run path would override.
target_link_options(kernelproof-planted PRIVATE LINKER:--enable-new-dtags)

# ci/lint needs its shader's header.
add_executable(example-vulkan_shader ../../examples/vulkan_shader/main.cpp)
kernelproof_shaders(example-vulkan_shader ../../examples/vulkan_shader/swiglu.comp)
target_link_libraries(example-vulkan_shader PRIVATE kernelproof::kernelproof)
