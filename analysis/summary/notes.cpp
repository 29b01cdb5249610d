// Notes and devices in words, for the terminal and the report alike.
#include <algorithm>

#include "analysis/summary/summary.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

std::vector<std::string> case_notes(const CaseSummary& summary) {
  std::vector<std::string> notes = summary.record->notes;
  notes.insert(notes.end(), summary.warnings.begin(), summary.warnings.end());
  for (const TwinRecord& twin : summary.record->twins) {
    if (twin.deterministic || twin.mode != Mode::stream) continue;
    notes.push_back(twin.variant +
                    " is declared non-deterministic, so its twins' bits were not compared");
  }
  return notes;
}

std::string device_text(const DeviceInfo& device) {
  std::vector<std::string> parts = {device.name};
  if (device.threads > 0) {
    parts.push_back(fmt::format("{} thread{}", device.threads, device.threads == 1 ? "" : "s"));
  } else if (device.sms > 0) {
    parts.push_back(fmt::format("{} SMs", device.sms));
  }
  if (device.details.contains("simd")) parts.push_back(device.details.at("simd"));
  if (device.memory_bytes > 0) parts.push_back(bytes_text(device.memory_bytes));
  if (device.cache_bytes > 0) parts.push_back(bytes_text(device.cache_bytes) + " cache");
  if (device.simulated) parts.emplace_back("simulated: true, so its times are not a GPU's");
  if (device.software) parts.emplace_back("a software device, so its times are not a GPU's");
  return list_text(parts);
}

bool is_other_device(const DeviceInfo& of_case, const DeviceInfo& of_run) {
  const auto kind = [](const DeviceInfo& device) {
    const auto simd = device.details.find("simd");
    return std::tuple(device.name, device.threads, device.threads > 0 ? 0 : device.sms,
                      simd != device.details.end() ? simd->second : "", device.memory_bytes,
                      device.cache_bytes, device.simulated, device.software);
  };
  return kind(of_case) != kind(of_run);
}

}  // namespace kernelproof
