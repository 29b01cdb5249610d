// A guest is a variant in another language. Its framework has threads, memory and graphs of its
// own, so the results of a call may lie outside the case's buffers.
#pragma once

#include <cstdint>

#include "bench/devices/device.hpp"

namespace kernelproof {

/// Only `call` and a replay are timed.
struct GuestCalls {
  Call call;
  Call collect;  ///< Copies the last call's results into the outputs.
  Call discard;  ///< Poisons those results and lets them go, so that no later call finds them.
  /// The inputs were written again. If not with new contents, it keeps its arrays, at the same
  /// cost.
  std::function<void(bool are_new)> renew;
  /// Gives the replay, and calls `before_end` while the stream is still being captured. Throws
  /// Unavailable.
  std::function<Call(const Call& before_end)> capture;
};

/// A Variant's `prepare`.
struct GuestPrepare {
  Launch operator()(Setup& setup) const;

  std::function<GuestCalls(const Buffers&, const DeviceInfo&, std::uintptr_t stream)> make;
};

inline bool has_guests(const Workload& workload) {
  return !workload.variants.empty() &&
         workload.variants[0].prepare.target<GuestPrepare>() != nullptr;
}

}  // namespace kernelproof
