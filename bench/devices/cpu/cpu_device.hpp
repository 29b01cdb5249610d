// The CPU backend. Launches are queued, and run when the stream is synchronised: each in a fork and
// join of its own, or, replayed as a graph, all in one fork with barriers between them.
#pragma once

#include <memory>

#include "bench/devices/backends.hpp"

namespace kernelproof {

/// `threads` of 0 means one per physical core, within any CPU quota.
BackendReport probe_cpu(int threads);
std::unique_ptr<Device> open_cpu(int index, int threads);

}  // namespace kernelproof
