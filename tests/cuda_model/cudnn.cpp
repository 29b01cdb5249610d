// cuDNN's stand-in: a softmax over (n, c, 1, 1), which runs on the handle's stream.
#include <cudnn.h>

#include <algorithm>
#include <cstdio>

#include <kernelproof/float16.hpp>

#include "tests/cuda_model/model.hpp"

struct cudnnContext {
  cudaStream_t stream = nullptr;
};

struct cudnnTensorStruct {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  cudnnDataType_t type = CUDNN_DATA_FLOAT;
};

using namespace cuda_model;

namespace {

template <class T>
cudaError_t softmax(const cudnnTensorStruct& layout, const void* from, void* to, bool accurate,
                    float alpha, float beta) {
  const std::int64_t size = layout.rows * layout.cols;
  if (!is_device_memory(from, sizeof(T) * size) || !is_device_memory(to, sizeof(T) * size))
    return cudaErrorIllegalAddress;
  std::vector<float> x(layout.cols);
  for (std::int64_t first = 0; first < size; first += layout.cols) {
    for (std::int64_t i = 0; i < layout.cols; ++i)
      x[i] = static_cast<float>(static_cast<const T*>(from)[first + i]);
    const float max = accurate ? std::ranges::max(x) : 0;
    double sum = 0;
    for (const float value : x) sum += std::exp(value - max);
    T* y = static_cast<T*>(to) + first;
    for (std::int64_t i = 0; i < layout.cols; ++i)
      y[i] = static_cast<T>(alpha * std::exp(x[i] - max) / sum +
                            (beta != 0 ? beta * static_cast<float>(y[i]) : 0));
  }
  return cudaSuccess;
}

}  // namespace

std::size_t cudnnGetVersion() { return CUDNN_VERSION; }
const char* cudnnGetErrorString(cudnnStatus_t /*status*/) { return "an error on the host model"; }

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  if (has_fault("no_libcudnn_graph") || has_fault("no_libcudnn_ops")) {
    std::fputs("cuDNN stand-in: a sublibrary is missing\n", stderr);
    std::abort();
  }
  if (refuse_during_capture() != cudaSuccess) return CUDNN_STATUS_INTERNAL_ERROR;
  *handle = new cudnnContext;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  delete handle;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  if (refuse_during_capture() != cudaSuccess) return CUDNN_STATUS_INTERNAL_ERROR;
  handle->stream = stream;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* layout) {
  *layout = new cudnnTensorStruct;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t layout) {
  delete layout;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t layout, cudnnTensorFormat_t,
                                         cudnnDataType_t type, int n, int c, int h, int w) {
  if (std::min({n, c, h, w}) < 1) return CUDNN_STATUS_BAD_PARAM;
  if (std::int64_t{n} * c > INT32_MAX ||
      (type != CUDNN_DATA_FLOAT && type != CUDNN_DATA_HALF && type != CUDNN_DATA_BFLOAT16) ||
      h != 1 || w != 1) {
    return CUDNN_STATUS_NOT_SUPPORTED;
  }
  *layout = {n, c, type};
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSoftmaxForward(cudnnHandle_t handle, cudnnSoftmaxAlgorithm_t algorithm,
                                  cudnnSoftmaxMode_t /*mode*/, const void* alpha,
                                  cudnnTensorDescriptor_t x_layout, const void* x, const void* beta,
                                  cudnnTensorDescriptor_t y_layout, void* y) {
  if (x_layout->rows == 0 || x_layout->rows != y_layout->rows || x_layout->cols != y_layout->cols) {
    return CUDNN_STATUS_BAD_PARAM;
  }
  if (algorithm == CUDNN_SOFTMAX_LOG) return CUDNN_STATUS_NOT_SUPPORTED;
  const auto run = [=, layout = *x_layout, a = *static_cast<const float*>(alpha),
                    b = *static_cast<const float*>(beta)] {
    return (layout.type == CUDNN_DATA_FLOAT ? softmax<float>
            : layout.type == CUDNN_DATA_HALF
                ? softmax<kernelproof::Float16>
                : softmax<kernelproof::BFloat16>)(layout, x, y, algorithm == CUDNN_SOFTMAX_ACCURATE,
                                                  a, b);
  };
  return submit(handle->stream, {cudaGraphNodeTypeKernel, run,
                                 reinterpret_cast<const void*>(&cudnnSoftmaxForward)}) ==
                 cudaSuccess
             ? CUDNN_STATUS_SUCCESS
             : CUDNN_STATUS_EXECUTION_FAILED;
}
