kernelproof_layer(bench FOLDERS devices devices/cpu google protocol protocol/proof
  USES kernelproof_trace benchmark::benchmark Threads::Threads)

if(KERNELPROOF_VULKAN)
  kernelproof_folders(kernelproof_bench devices/vulkan)
  kernelproof_shaders(kernelproof_bench devices/vulkan/checksum.comp)
  target_include_directories(kernelproof_bench SYSTEM PRIVATE ${KERNELPROOF_VULKAN_INCLUDE})
  target_compile_definitions(kernelproof_bench PRIVATE KERNELPROOF_HAS_VULKAN)
endif()

if(KERNELPROOF_CUDA)
  kernelproof_cuda_sources(bench service
    devices/cuda/capture.cpp devices/cuda/cuda_device.cpp devices/cuda/cupti.cpp
    devices/cuda/graph_shape.cpp devices/cuda/probe.cpp devices/cuda/service_kernels.cu devices/cuda/tensor_kernels.cu
    devices/cuda/work_stream.cpp)
  # The judge's loops use std::span, and the types' own conversions.
  target_compile_options(kernelproof_bench PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  # The tests' host model replaces the sources above, so these must lie in other object files.
  target_sources(kernelproof_bench PRIVATE devices/cuda/library_folders.cpp devices/cuda/nvml.cpp
                 devices/cuda/runtime.cpp)
  set_property(SOURCE devices/cuda/library_folders.cpp PROPERTY COMPILE_DEFINITIONS
               KERNELPROOF_CUDA_ROOT="${cuda_root}")
  target_link_libraries(kernelproof_bench PRIVATE ${kernelproof_cuda_runtime})
endif()
