// The start of CUPTI's record of a kernel. Each version of the record adds fields at its end, so
// these stay where they are; ci/checks/cupti holds the newest headers to that.
#pragma once

#include <cstdint>

namespace kernelproof::cuda {

struct KernelRecordStart {
  std::uint32_t kind;
  std::uint32_t unused[3];
  std::uint64_t start;
  std::uint64_t end;
};

}  // namespace kernelproof::cuda
