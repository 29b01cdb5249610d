# What `cmake --install` and CPack deliver.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kernelproof)
set(library_folder ${CMAKE_INSTALL_LIBDIR}/kernelproof)

list(TRANSFORM kernelproof_layers PREPEND kernelproof_ OUTPUT_VARIABLE libraries)
# ci/bench builds only the command, and that must be enough to install from.
add_dependencies(kernelproof ${libraries} kernelproof_benchmark_main)
install(TARGETS kernelproof)
install(TARGETS ${libraries} kernelproof_benchmark_main EXPORT kernelproof
        ARCHIVE DESTINATION ${library_folder} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT kernelproof NAMESPACE kernelproof:: FILE kernelproof-targets.cmake
        DESTINATION ${package_folder})
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN build EXCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
if(KERNELPROOF_CUDA)
  get_target_property(runtime CUDA::cudart_static IMPORTED_LOCATION)
  file(REAL_PATH ${runtime} runtime)
  install(FILES ${runtime} DESTINATION ${library_folder})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/linked_files.cmake)
kernelproof_pin_libraries(link_items ${libraries} kernelproof_benchmark_main)
get_property(benchmark_includes TARGET benchmark::benchmark PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
get_property(benchmark_definitions TARGET benchmark::benchmark PROPERTY INTERFACE_COMPILE_DEFINITIONS)
configure_package_config_file(cmake/kernelproof-config.cmake.in kernelproof-config.cmake
                              INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(kernelproof-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kernelproof-config.cmake
        ${PROJECT_BINARY_DIR}/kernelproof-config-version.cmake cmake/cuda_dialect.cmake
        cmake/provenance.cmake cmake/provenance_stamp.cmake cmake/shaders.cmake
        DESTINATION ${package_folder})

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The kernelproof project")
set(CPACK_PACKAGE_VENDOR kernelproof)
set(CPACK_PACKAGE_DESCRIPTION "The command, and the library for benchmarking your own kernels.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Those also serve the CMake package, but for the header of kernelproof::benchmark_main.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libbenchmark-dev)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdnnl2, libvulkan1, glslang-tools, cmake, g++")
include(CPack)
