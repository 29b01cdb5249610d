// Finding, choosing and opening devices.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/devices/device.hpp"

namespace kernelproof {

/// Why a device cannot be used, and what to do about it.
struct Obstacle {
  std::string cause;
  std::string remedy;

  std::string text() const { return remedy.empty() ? cause : cause + "; " + remedy; }
};

/// What one backend offers on this machine.
struct BackendReport {
  std::string name;
  std::vector<DeviceInfo> devices;
  std::vector<Obstacle> obstacles;  ///< Why there are none, or why some are left out.

  /// All the obstacles; empty if there is none.
  std::string reason() const;
};

struct DeviceChoice {
  DeviceInfo info;
  std::string reason;
};

/// All backends, the most preferred first, and those that this binary was built with.
std::vector<std::string> known_backends();
std::vector<std::string> built_backends();

/// As `threads`: a guest's framework has its own, so no thread is pinned and none spins.
inline constexpr int no_workers = -1;

// These two open devices, so a process that has children calls neither.

BackendReport probe_backend(const std::string& backend, int threads);
std::unique_ptr<Device> open_device(const DeviceInfo& device, int threads);

/// The index of the CUDA device that holds this memory. Throws ResourceError.
int cuda_device_of(const void* address);

// What each backend provides, if it is built in.

/// `threads` of 0 means one per physical core, within any CPU quota.
BackendReport probe_cpu(int threads);
std::unique_ptr<Device> open_cpu(int index, int threads);
BackendReport probe_cuda(int threads);
std::unique_ptr<Device> open_cuda(int index, int threads);
/// Selects a GPU and describes it. Throws ResourceError, with what to do, if it cannot be used.
DeviceInfo select_cuda_device(int index);
/// Hardware comes before any software device.
BackendReport probe_vulkan(int threads);
std::unique_ptr<Device> open_vulkan(int index, int threads);

/// The value of `--device`.
struct DeviceRequest {
  std::string backend;
  std::optional<int> index;
};
/// Throws InputError.
DeviceRequest parse_device_request(const std::string& text);

/// "auto" takes the first device of a backend in `wanted` that is not a software one.
/// Throws ResourceError if none will do.
DeviceChoice choose_device(const DeviceRequest& request, const std::vector<BackendReport>& reports,
                           const std::vector<std::string>& wanted);

}  // namespace kernelproof
