kernelproof_layer(kernels
  FOLDERS . common/cpu dequant dequant/cpu encoder encoder/cpu softmax softmax/cpu terms terms/cpu
          window
  USES kernelproof_bench)
kernelproof_highway_sources(common/cpu/product.cpp common/cpu/softmax_math.cpp dequant/cpu/tuned.cpp
                            softmax/cpu/row_math.cpp)

if(KERNELPROOF_ONEDNN)
  cmake_path(GET KERNELPROOF_ONEDNN_LIBRARY PARENT_PATH onednn_folder)
  target_include_directories(kernelproof_kernels SYSTEM PRIVATE ${KERNELPROOF_ONEDNN_INCLUDE})
  set_property(SOURCE softmax/cpu/onednn.cpp PROPERTY COMPILE_DEFINITIONS
               KERNELPROOF_HAS_ONEDNN KERNELPROOF_ONEDNN_DIR="${onednn_folder}")
endif()

if(KERNELPROOF_VULKAN)
  target_sources(kernelproof_kernels PRIVATE softmax/vulkan/variants.cpp window/vulkan/variants.cpp)
  kernelproof_shaders(kernelproof_kernels
    softmax/vulkan/narrow_rows.comp softmax/vulkan/rows.comp softmax/vulkan/tiles.comp
    softmax/vulkan/traced_tiles.comp
    window/vulkan/attention.comp window/vulkan/layer.comp window/vulkan/linear.comp
    window/vulkan/normalize.comp)
  target_compile_definitions(kernelproof_kernels PRIVATE KERNELPROOF_HAS_VULKAN)
endif()

if(KERNELPROOF_CUDA)
  kernelproof_cuda_sources(kernels softmax
    softmax/cuda/cudnn.cpp softmax/cuda/fused.cu softmax/cuda/schedules.cu softmax/cuda/staged.cu
    softmax/cuda/wide.cu)
  kernelproof_cuda_sources(kernels layers
    dequant/cuda/tuned.cu encoder/cuda/attention.cu encoder/cuda/network.cu terms/cuda/network.cu
    window/cuda/fused.cu window/cuda/staged.cu)
endif()
