#include "bench/protocol/guest.hpp"

#include <kernelproof/cpu.hpp>

#include "bench/protocol/prepared_variant.hpp"
#include "core/system/clock.hpp"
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
  std::exception_ptr fault;  // It must not pass through the framework, which has a capture to end.
  const std::int64_t start_ns = now_ns();
  std::int64_t looked_ns = 0;
  const auto look = [&] {
    const double capture_us = elapsed_us(start_ns);
    try {
      graph = device.captured_so_far();
    } catch (const std::exception&) {
      fault = std::current_exception();
    }
    graph.record.capture_us = capture_us;
    looked_ns = now_ns();
  };
  Call replay;
  try {
    replay = guest_->capture(look);
  } catch (const Unavailable& error) {
    if (fault) std::rethrow_exception(fault);
    throw Unavailable(fmt::format(
        "{}. Each call therefore ends with a wait for the whole GPU, which its times include",
        error.what()));
  } catch (const std::exception&) {
    if (!fault) throw;
  }
  if (fault) std::rethrow_exception(fault);
  graph.replay = std::move(replay);
  graph.record.instantiate_us = elapsed_us(looked_ns);
  is_captured_ = true;
  return graph;
}

}  // namespace kernelproof
