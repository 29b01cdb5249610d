#include "bench/devices/cuda/nvml.hpp"

#include <cmath>

#include "core/text/text.hpp"
#include "store/run/records.hpp"

namespace kernelproof::cuda {

Nvml::Nvml(const std::string& pci_bus_id) {
  try {
    read_reasons_ = library_.function<ReadReasons>("nvmlDeviceGetCurrentClocksEventReasons");
  } catch (const Unavailable&) {
    read_reasons_ = library_.function<ReadReasons>("nvmlDeviceGetCurrentClocksThrottleReasons");
  }
  const auto find = library_.function<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
  if (const int status = library_.function<int()>("nvmlInit_v2")(); status != 0) {
    throw Unavailable(fmt::format("NVML does not start (error {})", status));
  }
  if (const int status = find(pci_bus_id.c_str(), &device_); status != 0) {
    shut_down_();
    throw Unavailable(fmt::format("NVML does not find this GPU (error {})", status));
  }
}

Nvml::~Nvml() { shut_down_(); }

std::map<std::string, double> Nvml::conditions() const {
  constexpr int sm_clock = 1;
  constexpr int memory_clock = 2;
  const auto clock_mhz = [&](int clock) {
    unsigned mhz = 0;
    return read_clock_(device_, clock, &mhz) == 0 ? static_cast<double>(mhz) : NAN;
  };
  unsigned long long reasons = 0;
  const bool known = read_reasons_(device_, &reasons) == 0;
  return {{condition::sm_clock, clock_mhz(sm_clock)},
          {condition::memory_clock, clock_mhz(memory_clock)},
          {condition::throttle_reasons, known ? static_cast<double>(reasons) : NAN}};
}

}  // namespace kernelproof::cuda
