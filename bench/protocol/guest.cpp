#include "bench/protocol/guest.hpp"

#include <kernelproof/cpu.hpp>

#include "bench/protocol/prepared_variant.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

Launch GuestPrepare::operator()(Setup& setup) const {
  return static_cast<PreparedVariant&>(setup).host(*this);
}

DeviceInfo as_used_by(const Workload& workload, DeviceInfo device) {
  const GuestPrepare* guest = first_guest(workload);
  if (guest != nullptr && guest->threads > 0 && device.threads > 0) device.threads = guest->threads;
  return device;
}

// Until a capture has shown that all its work is on our stream, a call waits for every stream.
Launch PreparedVariant::host(const GuestPrepare& guest) {
  Device& device = workspace_.device;
  SharedBuffers memory;
  for (const GuardedBuffer* buffer : all_) memory[buffer->spec().name] = buffer->shared_data();
  guest_ = guest.make(*this, memory, device.info(), device.stream_handle());
  collected_ = guest_->facts().unguarded;
  if (device.stream_handle() == 0)
    return [this](Stream& stream) {
      static_cast<CpuStream&>(stream).launch_opaque([this] { guest_->call(); });
    };
  return [this, &device](Stream&) {
    guest_->call();
    if (!is_captured_) device.wait_for_stray_work();
  };
}

Graph PreparedVariant::capture() {
  Device& device = workspace_.device;
  if (!guest_) return device.capture(launch_);
  if (device.stream_handle() == 0) throw Unavailable("on the CPU, such a function has no graph");
  Graph graph;
  try {
    const GuestGraph made = guest_->capture([&] { graph = device.captured_so_far(); });
    graph.replay = made.replay;
    graph.record.capture_us = made.capture_us;
    graph.record.instantiate_us = made.instantiate_us;
  } catch (const Unavailable& error) {
    if (!graph.loose_end.empty()) throw UnjoinedBranch(graph);
    throw Unavailable(fmt::format(
        "{}. Each call therefore ends with a wait for the whole GPU, which its times include",
        error.what()));
  } catch (const std::exception&) {
    if (!graph.loose_end.empty()) throw UnjoinedBranch(graph);
    throw;
  }
  is_captured_ = true;
  return graph;
}

}  // namespace kernelproof
