kernelproof_layer(bench
  backends.cpp case_run.cpp child_process.cpp gating.cpp guarded_buffer.cpp jobs.cpp mailbox.cpp
  measure.cpp plan.cpp prepared_variant.cpp preparing.cpp protocol.cpp provenance.cpp rounds.cpp
  timing.cpp tracing.cpp trial.cpp user_input.cpp
  cpu/cpu_device.cpp cpu/memory.cpp cpu/topology.cpp cpu/vector_copy.cpp cpu/worker.cpp
  cpu/worker_pool.cpp
  USES kernelproof_trace kernelproof_reference benchmark::benchmark hwy::hwy OpenMP::OpenMP_CXX
       Threads::Threads)

string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(JOIN " " kernelproof_recorded_flags
       ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${kernelproof_code_flags}
       ${kernelproof_cuda_flags})
configure_file(build_info.hpp.in build_info.hpp @ONLY)
target_include_directories(kernelproof_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

if(KERNELPROOF_VULKAN)
  target_sources(kernelproof_bench PRIVATE vulkan/api.cpp vulkan/context.cpp vulkan/descriptors.cpp
                 vulkan/memory.cpp vulkan/pipelines.cpp vulkan/queue.cpp vulkan/vulkan_device.cpp)
  target_include_directories(kernelproof_bench SYSTEM PRIVATE ${KERNELPROOF_VULKAN_INCLUDE})
  target_compile_definitions(kernelproof_bench PRIVATE KERNELPROOF_HAS_VULKAN)
endif()

if(KERNELPROOF_CUDA)
  kernelproof_cuda_sources(bench
    cuda/capture.cpp cuda/cuda_device.cpp cuda/cupti.cpp cuda/probe.cpp cuda/service_kernels.cu
    cuda/work_stream.cpp)
  target_sources(kernelproof_bench PRIVATE cuda/library_folders.cpp cuda/nvml.cpp cuda/runtime.cpp)
  set_property(SOURCE cuda/library_folders.cpp PROPERTY COMPILE_DEFINITIONS
               KERNELPROOF_CUDA_ROOT="${cuda_root}")
  target_link_libraries(kernelproof_bench PRIVATE ${kernelproof_cuda_runtime})
endif()
