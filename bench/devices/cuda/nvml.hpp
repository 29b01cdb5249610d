// A GPU's clocks and throttle reasons, through NVML, which comes with the driver.
#pragma once

#include <map>
#include <string>

#include <kernelproof/shared_library.hpp>

namespace kernelproof::cuda {

class Nvml {
 public:
  /// Throws Unavailable.
  explicit Nvml(const std::string& pci_bus_id);
  ~Nvml();
  Nvml(const Nvml&) = delete;

  /// By the names in store/run/records.hpp. What cannot be read is NaN.
  std::map<std::string, double> conditions() const;

 private:
  // The toolkit may lack NVML's header. Each of its functions returns 0 for success.
  using ReadClock = int(void* device, int clock, unsigned* mhz);
  using ReadReasons = int(void* device, unsigned long long* reasons);

  SharedLibrary library_{"libnvidia-ml.so.1"};
  int (*shut_down_)() = library_.function<int()>("nvmlShutdown");
  ReadClock* read_clock_ = library_.function<ReadClock>("nvmlDeviceGetClockInfo");
  ReadReasons* read_reasons_ = nullptr;
  void* device_ = nullptr;
};

}  // namespace kernelproof::cuda
