// cuDNN's stand-in: a softmax over (n, c, 1, 1), which runs on the handle's stream.
#include <cudnn.h>

#include <algorithm>
#include <cstdio>

#include "tests/cuda_model/model.hpp"

struct cudnnContext {
  cudaStream_t stream = nullptr;
};

struct cudnnTensorStruct {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
};

using namespace cuda_model;

namespace {

void softmax(const float* x, float* y, std::int64_t cols, bool accurate, float alpha, float beta) {
  const float max = accurate ? *std::max_element(x, x + cols) : 0;
  double sum = 0;
  for (std::int64_t i = 0; i < cols; ++i) sum += std::exp(x[i] - max);
  for (std::int64_t i = 0; i < cols; ++i) {
    y[i] = alpha * static_cast<float>(std::exp(x[i] - max) / sum) + (beta != 0 ? beta * y[i] : 0);
  }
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
  if (std::int64_t{n} * c > INT32_MAX || type != CUDNN_DATA_FLOAT || h != 1 || w != 1) {
    return CUDNN_STATUS_NOT_SUPPORTED;
  }
  *layout = {n, c};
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
    const std::int64_t size = layout.rows * layout.cols;
    if (!is_device_memory(x, 4 * size) || !is_device_memory(y, 4 * size))
      return cudaErrorIllegalAddress;
    for (std::int64_t first = 0; first < size; first += layout.cols) {
      softmax(static_cast<const float*>(x) + first, static_cast<float*>(y) + first, layout.cols,
              algorithm == CUDNN_SOFTMAX_ACCURATE, a, b);
    }
    return cudaSuccess;
  };
  return submit(handle->stream, {cudaGraphNodeTypeKernel, run}) == cudaSuccess
             ? CUDNN_STATUS_SUCCESS
             : CUDNN_STATUS_EXECUTION_FAILED;
}
