#include "bench/devices/backends.hpp"

#include <algorithm>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

struct Backend {
  std::string name;
  // Both null if the backend is not built in.
  BackendReport (*probe)(int threads) = nullptr;
  std::unique_ptr<Device> (*open)(int index, int threads) = nullptr;
};

const std::vector<Backend>& backends() {
  static const std::vector<Backend> all = {
#ifdef KERNELPROOF_HAS_CUDA
      {"cuda", &probe_cuda, &open_cuda},
#else
      {"cuda"},
#endif
#ifdef KERNELPROOF_HAS_VULKAN
      {"vulkan", &probe_vulkan, &open_vulkan},
#else
      {"vulkan"},
#endif
      {"cpu", &probe_cpu, &open_cpu},
  };
  return all;
}

DeviceChoice choose_named(const DeviceRequest& request, const BackendReport& report) {
  std::vector<std::string> labels;
  for (const DeviceInfo& device : report.devices) {
    if (!request.index || device.index == *request.index) return {device, "named by --device"};
    labels.push_back(device_label(device));
  }
  if (labels.empty())
    throw ResourceError(fmt::format("no {} device: {}", report.name, report.reason()));
  throw ResourceError(fmt::format("no usable device {}:{}; choose from {}{}", report.name,
                                  *request.index, list_text(labels),
                                  report.reason().empty() ? "" : "; " + report.reason()));
}

}  // namespace

std::string BackendReport::reason() const {
  std::vector<std::string> texts;
  for (const Obstacle& obstacle : obstacles) texts.push_back(obstacle.text());
  return fmt::format("{}", fmt::join(texts, ". "));
}

std::vector<std::string> known_backends() {
  std::vector<std::string> names;
  for (const Backend& backend : backends()) names.push_back(backend.name);
  return names;
}

std::vector<std::string> built_backends() {
  std::vector<std::string> names;
  for (const Backend& backend : backends()) {
    if (backend.open != nullptr) names.push_back(backend.name);
  }
  return names;
}

BackendReport probe_backend(const std::string& backend, int threads) {
  return find_named(backends(), backend)->probe(threads);
}

std::unique_ptr<Device> open_device(const DeviceInfo& device, int threads) {
  return find_named(backends(), device.backend)->open(device.index, threads);
}

#ifndef KERNELPROOF_HAS_CUDA
int cuda_device_of(const void* /*address*/) {
  throw ResourceError("the arrays are on a CUDA device, but that backend is not built in");
}
#endif

DeviceRequest parse_device_request(const std::string& text) {
  const auto parts = split(text, ':');
  const bool known = parts[0] == "auto" || find_named(backends(), parts[0]) != nullptr;
  if (known && parts.size() == 1) return {parts[0], std::nullopt};
  const std::int64_t index = parts.size() == 2 ? parse_integer(parts[1]).value_or(-1) : -1;
  if (!known || parts[0] == "auto" || parts[0] == "cpu" || index < 0 || index > INT32_MAX) {
    throw InputError(fmt::format("--device {}: expected auto, cpu, cuda[:N] or vulkan[:N]", text));
  }
  return {parts[0], static_cast<int>(index)};
}

DeviceChoice choose_device(const DeviceRequest& request, const std::vector<BackendReport>& reports,
                           const std::vector<std::string>& wanted) {
  if (request.backend != "auto")
    return choose_named(request, *find_named(reports, request.backend));
  std::vector<std::string> obstacles;
  std::vector<std::string> passed_over;
  for (const BackendReport& report : reports) {
    if (std::ranges::count(wanted, report.name) == 0) continue;
    if (!report.devices.empty() && !report.devices[0].software) {
      if (!passed_over.empty()) return {report.devices[0], list_text(passed_over)};
      return {report.devices[0], report.name == "cpu"
                                     ? "these workloads have no GPU variant in this binary"
                                     : fmt::format("the first usable {} device", report.name)};
    }
    const Obstacle obstacle =
        report.devices.empty()
            ? report.obstacles.at(0)
            : Obstacle{"only a software device",
                       "`--device vulkan` runs on it (lavapipe), but its times are not a GPU's"};
    obstacles.push_back(fmt::format("{}: {}", report.name, obstacle.text()));
    passed_over.push_back(fmt::format("no usable {} GPU ({})", report.name, obstacle.cause));
  }
  throw ResourceError(
      fmt::format("no device can run these workloads. {}", fmt::join(obstacles, ". ")));
}

}  // namespace kernelproof
