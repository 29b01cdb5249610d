// Takes the place of the toolkit's <cuda_runtime.h>, so that a host compiler can build CUDA source
// for the host model. The runtime's C interface is the toolkit's own header.
#pragma once

#include <cuda_runtime_api.h>
#include <vector_functions.h>

#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "cuda_model_device.h"

namespace cuda_model {

/// A kernel with its own copy of its arguments.
struct BoundKernel {
  std::function<void()> run;
  std::vector<const void*> addresses;  ///< The words of its arguments that may be pointers.
};

using Binder = BoundKernel (*)(const void* kernel, void** arguments);
void declare_kernel(const void* kernel, Binder binder);

template <class T>
void collect_addresses(T value, std::vector<const void*>& addresses) {
  if constexpr (!std::is_arithmetic_v<T> && alignof(T) >= alignof(void*)) {
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&value);
#endif
    constexpr std::size_t bytes =
        sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
    const std::size_t before = addresses.size();
    addresses.resize(before + bytes / sizeof(void*));
    std::memcpy(&addresses[before], &value, bytes);
  }
}

template <class... Parameters>
BoundKernel bind_kernel(const void* kernel, void** arguments) {
  const auto values = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return std::tuple<Parameters...>(*static_cast<Parameters*>(arguments[I])...);
  }
  (std::index_sequence_for<Parameters...>{});
  const auto function = reinterpret_cast<void (*)(Parameters...)>(const_cast<void*>(kernel));
  BoundKernel bound{[=] { std::apply(function, values); }, {}};
  std::apply([&](const auto&... each) { (collect_addresses(each, bound.addresses), ...); }, values);
  return bound;
}

/// The address by which the C interface knows a kernel.
template <class... Parameters>
const void* entry(void (*kernel)(Parameters...)) {
  const auto* address = reinterpret_cast<const void*>(kernel);
  declare_kernel(address, &bind_kernel<Parameters...>);
  return address;
}

}  // namespace cuda_model

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  return [&](Parameters... values) {
    void* pointers[] = {&values..., nullptr};
    return cudaLaunchKernelExC(config, cuda_model::entry(kernel), pointers);
  }(std::forward<Arguments>(arguments)...);
}

template <class... Parameters>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks,
                                                          void (*kernel)(Parameters...),
                                                          int threads, std::size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, cuda_model::entry(kernel), threads,
                                                       shared_bytes);
}

template <class... Parameters>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(Parameters...)) {
  return cudaFuncGetAttributes(attributes, cuda_model::entry(kernel));
}

template <class T>
cudaError_t cudaMalloc(T** memory, std::size_t bytes) {
  return cudaMalloc(reinterpret_cast<void**>(memory), bytes);
}
