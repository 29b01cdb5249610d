// The stream that variants launch on, with its event timer, its time limits and its capture.
#pragma once

#include <string>
#include <vector>

#include "bench/devices/cuda/handles.hpp"
#include "bench/devices/forking.hpp"

namespace kernelproof::cuda {

/// The work stream, or one of its sides.
class ForkingStream : public Forking<ForkingStream, CudaStream> {
 public:
  explicit ForkingStream(const CudaStream* main = nullptr);

  /// Launches cannot be seen, so taking a side's handle counts as one.
  cudaStream_t handle() const override {
    note_use();
    return stream_.get();
  }
  SpinLimit spin_limit() const override { return main_->spin_limit(); }
  void step(const std::string& name) override { note_step(name); }

  std::unique_ptr<ForkingStream> make_side() const { return std::make_unique<ForkingStream>(this); }
  void wait_for(ForkingStream& other) const;
  /// Sets its window of persisting accesses, and returns the one that it had.
  cudaAccessPolicyWindow exchange_window(const cudaAccessPolicyWindow& window) const;

 private:
  const CudaStream* main_;
  OwnedStream stream_;
  OwnedEvent reached_;
};

class WorkStream final : public ForkingStream {
 public:
  WorkStream();

  SpinLimit spin_limit() const override { return {&flags_->spin_expired, spin_timeout_ns_}; }
  void step(const std::string& name) override;

  /// Throws if the work failed, or if one of its waits ran out of time.
  void synchronize();
  /// Ends a timing that an exception has cut short, and forgets any expired wait.
  void abandon();

  /// See Device.
  void start_timer(TimerOptions options);
  void stop_timer();
  DeviceTimes read_timer() const;

 private:
  struct Flags {
    std::int32_t released;
    std::int32_t hold_expired;
    std::int32_t spin_expired;
  };

  void record_event();
  bool hold_expired() const;
  void release();
  double between_us(std::size_t first, std::size_t last) const;

  Mapped<Flags> flags_ = allocate_mapped<Flags>();
  std::int64_t spin_timeout_ns_;
  std::int32_t ticket_ = 0;
  std::vector<OwnedEvent> events_;  // The start, each step's start, and the end.
  std::size_t recorded_ = 0;
  std::vector<std::string> steps_;
  bool is_held_ = false;
  int blocked_launches_ = 0;
  bool launches_block_ = false;
  bool timing_steps_ = false;
};

/// Throws Unavailable if the launches cannot be captured. The stream has then left capture mode.
Graph capture_graph(WorkStream& stream, const Launch& launch);
/// See Device. The capture may be someone else's.
Graph captured_so_far(cudaStream_t stream);

}  // namespace kernelproof::cuda
