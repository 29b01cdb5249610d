#include "kernels/softmax/cuda/variants.hpp"

#ifndef KERNELPROOF_HAS_CUDNN

namespace kernelproof::softmax {

CudaLaunch prepare_cudnn(Setup& /*setup*/) { throw Unavailable("built without cuDNN's headers"); }

}  // namespace kernelproof::softmax

#else

#include <cudnn.h>
#include <fmt/core.h>

#include <memory>

#include <kernelproof/shared_library.hpp>

#include "kernels/softmax/buffers.hpp"

// Calls a function of the library, and throws if it fails.
#define KERNELPROOF_CUDNN(name, ...) check(KERNELPROOF_FUNCTION(library_, name)(__VA_ARGS__), #name)

namespace kernelproof::softmax {
namespace {

// cuDNN loads its sublibraries late, and aborts the process if one is missing.
SharedLibrary load_cudnn() {
  const std::vector<std::string> folders = cuda_library_folders();
  const auto load = [&](const char* part) {
    return SharedLibrary(fmt::format("libcudnn{}.so.9", part), folders);
  };
  SharedLibrary library = load("");
  load("_graph");
  load("_ops");
  return library;
}

class Softmax {
 public:
  template <class T>
  explicit Softmax(const RowsOf<T>& rows) : input_(rows.input), output_(rows.output) {
    const cudnnDataType_t type = dtype_of<T> == DType::f16    ? CUDNN_DATA_HALF
                                 : dtype_of<T> == DType::bf16 ? CUDNN_DATA_BFLOAT16
                                                              : CUDNN_DATA_FLOAT;
    cudnnHandle_t handle = nullptr;
    try {
      KERNELPROOF_CUDNN(cudnnCreate, &handle);
    } catch (const std::runtime_error& error) {
      throw Unavailable(error.what());  // As with a cuDNN that was not built for this GPU.
    }
    handle_.reset(handle);
    cudnnTensorDescriptor_t layout = nullptr;
    KERNELPROOF_CUDNN(cudnnCreateTensorDescriptor, &layout);
    layout_.reset(layout);
    KERNELPROOF_CUDNN(cudnnSetTensor4dDescriptor, layout, CUDNN_TENSOR_NCHW, type,
                      static_cast<int>(rows.count), static_cast<int>(rows.cols), 1, 1);
  }

  std::string version() const {
    const std::size_t number = KERNELPROOF_FUNCTION(library_, cudnnGetVersion)();
    return fmt::format("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
  }

  // The stream is set in the first call, which is neither timed nor captured.
  void enqueue(cudaStream_t stream) {
    if (std::exchange(stream_, stream) != stream) {
      KERNELPROOF_CUDNN(cudnnSetStream, handle_.get(), stream);
    }
    const float one = 1;
    const float zero = 0;
    check(forward_(handle_.get(), CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_INSTANCE, &one,
                   layout_.get(), input_, &zero, layout_.get(), output_),
          "cudnnSoftmaxForward");
  }

 private:
  template <class Object>
  using Owned = std::unique_ptr<Object, cudnnStatus_t (*)(Object*)>;

  void check(cudnnStatus_t status, const char* call) const {
    if (status == CUDNN_STATUS_SUCCESS) return;
    const std::string message = fmt::format(
        "{} failed with {}", call, KERNELPROOF_FUNCTION(library_, cudnnGetErrorString)(status));
    if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) throw Unavailable(message);
    throw std::runtime_error(message);
  }

  const void* input_;
  void* output_;
  SharedLibrary library_ = load_cudnn();
  decltype(&cudnnSoftmaxForward) forward_ = KERNELPROOF_FUNCTION(library_, cudnnSoftmaxForward);
  Owned<cudnnContext> handle_{nullptr, KERNELPROOF_FUNCTION(library_, cudnnDestroy)};
  Owned<cudnnTensorStruct> layout_{nullptr,
                                   KERNELPROOF_FUNCTION(library_, cudnnDestroyTensorDescriptor)};
  cudaStream_t stream_ = nullptr;
};

}  // namespace

CudaLaunch prepare_cudnn(Setup& setup) {
  const auto softmax = with_rows(setup, [](auto rows) {
    if (rows.cols == 0) throw Unavailable("cuDNN takes only rows of equal length");
    if (rows.elements > INT32_MAX) throw Unavailable("cuDNN takes fewer than 2^31 elements");
    return std::make_shared<Softmax>(rows);
  });
  setup.note_library("cudnn", softmax->version());
  return [softmax](CudaStream& stream) { softmax->enqueue(stream); };
}

}  // namespace kernelproof::softmax

#endif
