// Owners of the CUDA runtime's handles. They ignore errors on release, which a lost device gives.
#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include <kernelproof/cuda.hpp>

/// Calls a function of the runtime, and throws if it fails.
#define KERNELPROOF_CUDA(function, ...) cuda_check(function(__VA_ARGS__), #function)

namespace kernelproof::cuda {

template <auto Destroy>
struct Destroyer {
  template <class T>
  void operator()(T* handle) const {
    Destroy(handle);
  }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using OwnedStream = Owned<cudaStream_t, &cudaStreamDestroy>;
using OwnedEvent = Owned<cudaEvent_t, &cudaEventDestroy>;
using OwnedGraph = Owned<cudaGraph_t, &cudaGraphDestroy>;
using OwnedGraphExec = Owned<cudaGraphExec_t, &cudaGraphExecDestroy>;

/// Host memory that kernels can reach too, at the same address.
template <class T>
using Mapped = Owned<T*, &cudaFreeHost>;

template <class T>
Mapped<T> allocate_mapped() {
  void* memory = nullptr;
  KERNELPROOF_CUDA(cudaHostAlloc, &memory, sizeof(T), cudaHostAllocMapped);
  return Mapped<T>(new (memory) T{});
}

/// "cudaErrorInvalidValue (invalid argument)".
std::string error_text(cudaError_t status);

}  // namespace kernelproof::cuda
