// cuBLAS's stand-in. It works on its handle's stream, and allocates unless it has a workspace.
#include "tests/cuda_model/model.hpp"

#include <cublas_v2.h>

struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (cuda_model::refuse_during_capture() != cudaSuccess) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusName(cublasStatus_t /*status*/) { return "a cuBLAS error"; }

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, false};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  handle->has_workspace = cuda_model::is_device_memory(workspace, bytes);
  return handle->has_workspace ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b,
                           int m, int n, int k, const float* alpha, const float* a, int lda,
                           const float* b, int ldb, const float* beta, float* c, int ldc) {
  if (of_a != CUBLAS_OP_N || of_b != CUBLAS_OP_N || *beta != 0) return CUBLAS_STATUS_NOT_SUPPORTED;
  if (!handle->has_workspace && cuda_model::refuse_during_capture() != cudaSuccess)
    return CUBLAS_STATUS_ALLOC_FAILED;
  const auto run = [=, scale = *alpha] {
    for (int i = 0; i < m * n; ++i) {
      float sum = 0;
      for (int p = 0; p < k; ++p) sum += a[p * lda + i % m] * b[i / m * ldb + p];
      c[i / m * ldc + i % m] = scale * sum;
    }
    return cudaSuccess;
  };
  const cudaError_t status = cuda_model::submit(
      handle->stream, {cudaGraphNodeTypeKernel, run, reinterpret_cast<const void*>(&cublasSgemm)});
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}
