// What the tests of a CUDA device share.
#pragma once

#include <cmath>

#include <kernelproof/cuda.hpp>

#include "bench/devices/backends.hpp"
#include "bench/protocol/measure.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {

inline std::unique_ptr<Device> open_first() {
  const BackendReport report = probe_cuda(0);
  if (report.devices.empty()) FAIL(report.reason());
  return open_cuda(report.devices[0].index, 0);
}

void launch_spin(CudaStream& stream, std::int64_t ns);  // In spin.cu.

inline Launch on_cuda(const CudaLaunch& launch) {
  return [launch](Stream& stream) { launch(static_cast<CudaStream&>(stream)); };
}

inline double least_time_us(Device& device, const Subject& subject, int tries) {
  double least = INFINITY;
  for (int i = 0; i < tries; ++i) least = std::min(least, time_on_device(device, subject).total_us);
  return least;
}

}  // namespace kernelproof::test
