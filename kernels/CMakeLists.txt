kernelproof_layer(kernels
  softmax/workloads.cpp
  softmax/cpu/dag.cpp softmax/cpu/onednn.cpp softmax/cpu/row.cpp softmax/cpu/vector_math.cpp
  USES kernelproof_bench hwy::hwy)

if(KERNELPROOF_ONEDNN)
  cmake_path(GET KERNELPROOF_ONEDNN_LIBRARY PARENT_PATH onednn_folder)
  target_include_directories(kernelproof_kernels SYSTEM PRIVATE ${KERNELPROOF_ONEDNN_INCLUDE})
  set_property(SOURCE softmax/cpu/onednn.cpp PROPERTY COMPILE_DEFINITIONS
               KERNELPROOF_HAS_ONEDNN KERNELPROOF_ONEDNN_DIR="${onednn_folder}")
endif()

if(KERNELPROOF_CUDA)
  kernelproof_cuda_sources(kernels
    softmax/cuda/cudnn.cpp softmax/cuda/fused.cu softmax/cuda/schedules.cu softmax/cuda/staged.cu)
endif()
