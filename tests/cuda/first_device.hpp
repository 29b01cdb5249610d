#pragma once

#include "bench/devices/backends.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {

inline std::unique_ptr<Device> open_first() {
  const BackendReport report = probe_cuda(0);
  if (report.devices.empty()) FAIL(report.reason());
  return open_cuda(report.devices[0].index, 0);
}

}  // namespace kernelproof::test
