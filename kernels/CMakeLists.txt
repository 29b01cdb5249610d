kernelproof_layer(kernels
  built_in.cpp softmax/workloads.cpp
  softmax/cpu/dag.cpp softmax/cpu/onednn.cpp softmax/cpu/row.cpp softmax/cpu/vector_math.cpp
  cpu/product.cpp dequant/tuned.cpp dequant/workload.cpp encoder/attention.cpp encoder/network.cpp
  terms/network.cpp window/network.cpp window/packed.cpp window/workload.cpp
  USES kernelproof_bench hwy::hwy)
set_source_files_properties(encoder/network.cpp terms/network.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)

if(KERNELPROOF_ONEDNN)
  cmake_path(GET KERNELPROOF_ONEDNN_LIBRARY PARENT_PATH onednn_folder)
  target_include_directories(kernelproof_kernels SYSTEM PRIVATE ${KERNELPROOF_ONEDNN_INCLUDE})
  set_property(SOURCE softmax/cpu/onednn.cpp PROPERTY COMPILE_DEFINITIONS
               KERNELPROOF_HAS_ONEDNN KERNELPROOF_ONEDNN_DIR="${onednn_folder}")
endif()

if(KERNELPROOF_VULKAN)
  target_sources(kernelproof_kernels PRIVATE softmax/vulkan/variants.cpp window/vulkan/variants.cpp)
  kernelproof_shaders(kernelproof_kernels
    softmax/vulkan/rows.comp softmax/vulkan/tiles.comp softmax/vulkan/traced_tiles.comp
    window/vulkan/attention.comp window/vulkan/layer.comp window/vulkan/linear.comp
    window/vulkan/normalize.comp)
  target_compile_definitions(kernelproof_kernels PRIVATE KERNELPROOF_HAS_VULKAN)
endif()

if(KERNELPROOF_CUDA)
  kernelproof_cuda_sources(kernels
    softmax/cuda/cudnn.cpp softmax/cuda/fused.cu softmax/cuda/schedules.cu softmax/cuda/staged.cu
    window/cuda/fused.cu window/cuda/staged.cu)
endif()
