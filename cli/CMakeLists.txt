kernelproof_layer(cli UNTIMED FOLDERS . commands text
  USES kernelproof_driver kernelproof_kernels $<BUILD_INTERFACE:CLI11::CLI11>)
set_source_files_properties(parse.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # It has CLI11.

# What a user's program links.
add_library(kernelproof::kernelproof ALIAS kernelproof_cli)
set_target_properties(kernelproof_cli PROPERTIES EXPORT_NAME kernelproof)
target_link_libraries(kernelproof_cli INTERFACE ${kernelproof_cuda_runtime})
# With no build type, CMake would have the user's kernels timed unoptimised.
target_compile_options(kernelproof_cli INTERFACE $<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:CXX,CUDA>>:-O2>)

add_executable(kernelproof main.cpp)
target_link_libraries(kernelproof PRIVATE kernelproof::kernelproof)
kernelproof_provenance(kernelproof kernelproof_kernels)
