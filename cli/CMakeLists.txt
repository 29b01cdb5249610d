kernelproof_layer(cli
  ab.cpp compare.cpp comparing.cpp devices.cpp entry.cpp export.cpp figures_text.cpp gate_batch.cpp
  gate_layers.cpp gate_quant.cpp gate_tensors.cpp history.cpp list.cpp merge.cpp parse.cpp
  profile_text.cpp report.cpp run.cpp run_text.cpp setters.cpp show.cpp terminal.cpp trace.cpp verify.cpp
  USES kernelproof_kernels kernelproof_analysis $<BUILD_INTERFACE:CLI11::CLI11>)

# What a user's program links.
add_library(kernelproof::kernelproof ALIAS kernelproof_cli)
set_target_properties(kernelproof_cli PROPERTIES EXPORT_NAME kernelproof)
target_link_libraries(kernelproof_cli INTERFACE ${kernelproof_cuda_runtime})
# With no build type, CMake would have the user's kernels timed unoptimised.
target_compile_options(kernelproof_cli INTERFACE $<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:CXX,CUDA>>:-O2>)

add_executable(kernelproof main.cpp)
target_link_libraries(kernelproof PRIVATE kernelproof::kernelproof)
