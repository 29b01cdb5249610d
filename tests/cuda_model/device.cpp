// The runtime's device queries and errors.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "core/text/text.hpp"
#include "tests/cuda_model/model.hpp"

namespace cuda_model {
namespace {

cudaError_t sticky_error = cudaSuccess;
cudaError_t last_error = cudaSuccess;

std::int64_t setting(const char* name, std::int64_t least, std::int64_t usual) {
  const char* text = std::getenv(name);
  const std::int64_t value =
      text != nullptr ? kernelproof::parse_integer(text).value_or(-1) : usual;
  if (value >= least) return value;
  std::fprintf(stderr, "%s must be a whole number of at least %ld\n", name, least);
  std::exit(2);
}

cudaError_t driver_state() {
  if (has_fault("no_driver") || has_fault("old_driver")) return cudaErrorInsufficientDriver;
  return has_fault("no_gpu") ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t on_device(const char* name, int index, const std::function<void()>& body) {
  return api(name, [&] {
    if (index != 0) return cudaErrorInvalidDevice;
    body();
    return cudaSuccess;
  });
}

}  // namespace

int sm_count() {
  static const auto count = static_cast<int>(setting("KERNELPROOF_MODEL_SMS", 1, 2));
  return count;
}
std::uint64_t seed() { return setting("KERNELPROOF_MODEL_SEED", 0, 1); }
std::size_t memory_bytes() { return setting("KERNELPROOF_MODEL_MEMORY_MIB", 1, 1024) << 20; }
int blocks_per_sm(int threads) { return threads <= max_block_threads / 2 ? 2 : 1; }

bool has_fault(const std::string& name) {
  static const char* const text = std::getenv("KERNELPROOF_MODEL_FAULTS");
  return text != nullptr && std::ranges::count(kernelproof::split(text, ','), name) > 0;
}

void set_sticky_error(cudaError_t error) { sticky_error = error; }

cudaError_t api(const char* name, const std::function<cudaError_t()>& body) {
  note_host_writes();
  trace_api_call(name, nullptr);
  cudaError_t result = driver_state() != cudaSuccess ? driver_state()
                       : sticky_error != cudaSuccess ? sticky_error
                                                     : body();
  if (result != cudaSuccess && result != cudaErrorNotReady) last_error = result;
  trace_api_call(name, &result);
  return result;
}

}  // namespace cuda_model

using namespace cuda_model;

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, sticky_error); }

const char* cudaGetErrorName(cudaError_t error) {
#define NAME(value) \
  case value: return #value
  switch (error) {
    NAME(cudaSuccess);
    NAME(cudaErrorCooperativeLaunchTooLarge);
    NAME(cudaErrorIllegalAddress);
    NAME(cudaErrorIllegalInstruction);
    NAME(cudaErrorIllegalState);
    NAME(cudaErrorInvalidConfiguration);
    NAME(cudaErrorInvalidResourceHandle);
    NAME(cudaErrorInvalidValue);
    NAME(cudaErrorLaunchFailure);
    NAME(cudaErrorMemoryAllocation);
    NAME(cudaErrorMisalignedAddress);
    NAME(cudaErrorNotReady);
    NAME(cudaErrorStreamCaptureInvalidated);
    NAME(cudaErrorStreamCaptureIsolation);
    NAME(cudaErrorStreamCaptureUnjoined);
    NAME(cudaErrorStreamCaptureUnsupported);
    default: return "another cudaError_t";
  }
#undef NAME
}
const char* cudaGetErrorString(cudaError_t /*error*/) { return "on the host model"; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = has_fault("no_driver") ? 0 : has_fault("old_driver") ? 11040 : CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  return on_device(__func__, 0, [&] { *count = 1; });
}
cudaError_t cudaGetDevice(int* index) {
  return on_device(__func__, 0, [&] { *index = 0; });
}
cudaError_t cudaSetDevice(int index) {
  return on_device(__func__, index, [] {});
}
cudaError_t cudaDeviceSetLimit(cudaLimit /*limit*/, std::size_t /*value*/) {
  return on_device(__func__, 0, [] {});
}
cudaError_t cudaSetDeviceFlags(unsigned /*flags*/) {
  return on_device(__func__, 0, [] {});
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index) {
  return on_device(__func__, index, [&] {
    *properties = {};
    std::strcpy(properties->name, "CUDA host model");
    properties->major = 9;
    properties->multiProcessorCount = sm_count();
    properties->l2CacheSize = l2_bytes;
    properties->totalGlobalMem = memory_bytes();
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int index) {
  if (attribute == cudaDevAttrMaxPersistingL2CacheSize)
    return on_device(__func__, index, [&] { *value = has_fault("sm_75") ? 0 : l2_bytes / 2; });
  if (attribute != cudaDevAttrCooperativeLaunch && attribute != cudaDevAttrClusterLaunch)
    return cudaErrorInvalidValue;
  const bool lacks = has_fault(attribute == cudaDevAttrClusterLaunch ? "sm_75" : "no_cooperative");
  return on_device(__func__, index, [&] { *value = lacks ? 0 : 1; });
}

cudaError_t cudaDeviceGetPCIBusId(char* id, int bytes, int index) {
  return on_device(__func__, index, [&] { std::snprintf(id, bytes, "0000:2A:00.0"); });
}
