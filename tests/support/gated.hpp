// Runs one variant once, with its probes, and asks the gates.
#pragma once

#include <string>

#include "bench/devices/device.hpp"

namespace kernelproof::test {

/// The gates that it fails on fixture 0 of the named case, each with its message.
std::string failed_gates(Device& device, const Workload& workload, const std::string& name,
                         const Variant& variant);

}  // namespace kernelproof::test
