// One call on the workspace's inputs, and all that can be seen of it without a reference.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/protocol/prepared_variant.hpp"

namespace kernelproof {

struct Inspection {
  Tensors outputs;  ///< The probes' too.
  std::vector<GateRecord> gates;
  BufferList of_call;  ///< The outputs that no probe writes, and their checksums.
  Checksums sums;
  BufferList of_probes;
};

/// Resets the buffers, and has `call` make one call to completion.
Inspection inspect_call(Device& device, PreparedVariant& prepared,
                        const std::function<void()>& call);
/// The same for a call that has just ended. `before` are the outputs' checksums before it, if
/// known.
Inspection inspect_result(Device& device, PreparedVariant& prepared, const Checksums& before = {});

Checksums checksums_of(Device& device, const BufferList& buffers);

/// Which of the outputs changed after the call had ended, in a sentence; empty if none did. It
/// waits until they are at rest, so that the next twin is not blamed for the late work.
std::string late_work(Device& device, const BufferList& outputs, const Checksums& at_end);

}  // namespace kernelproof
