#include "bench/devices/cuda/work_stream.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "bench/devices/cuda/service_kernels.hpp"
#include "core/text/text.hpp"

namespace kernelproof::cuda {
namespace {

constexpr std::int64_t hold_timeout_ns = 250'000'000;
constexpr std::int64_t max_spin_timeout_ms = 86'400'000;

std::int64_t spin_timeout_ms() {
  const char* text = std::getenv("KERNELPROOF_SPIN_TIMEOUT_MS");
  const std::int64_t value = text != nullptr ? parse_integer(text).value_or(0) : 10'000;
  if (value >= 1 && value <= max_spin_timeout_ms) return value;
  throw InputError(fmt::format("KERNELPROOF_SPIN_TIMEOUT_MS must be a whole number from 1 to {}",
                               max_spin_timeout_ms));
}

}  // namespace

ForkingStream::ForkingStream(const CudaStream* main) : main_(main) {
  cudaStream_t stream = nullptr;
  KERNELPROOF_CUDA(cudaStreamCreateWithFlags, &stream, cudaStreamNonBlocking);
  stream_.reset(stream);
  cudaEvent_t event = nullptr;
  KERNELPROOF_CUDA(cudaEventCreateWithFlags, &event, cudaEventDisableTiming);
  reached_.reset(event);
}

void ForkingStream::wait_for(ForkingStream& other) const {
  KERNELPROOF_CUDA(cudaEventRecord, other.reached_.get(), other.stream_.get());
  KERNELPROOF_CUDA(cudaStreamWaitEvent, stream_.get(), other.reached_.get(), 0);
}

cudaAccessPolicyWindow ForkingStream::exchange_window(const cudaAccessPolicyWindow& window) const {
  cudaStreamAttrValue value{};
  KERNELPROOF_CUDA(cudaStreamGetAttribute, stream_.get(), cudaStreamAttributeAccessPolicyWindow,
                   &value);
  const cudaAccessPolicyWindow earlier = std::exchange(value.accessPolicyWindow, window);
  if (earlier.num_bytes + window.num_bytes > 0)
    KERNELPROOF_CUDA(cudaStreamSetAttribute, stream_.get(), cudaStreamAttributeAccessPolicyWindow,
                     &value);
  return earlier;
}

WorkStream::WorkStream() : spin_timeout_ns_(spin_timeout_ms() * 1'000'000) {}

void WorkStream::synchronize() {
  KERNELPROOF_CUDA(cudaStreamSynchronize, handle());
  if (flags_->spin_expired == 0) return;
  throw std::runtime_error(fmt::format(
      "a kernel waited for more than {} ms, and gave up; a task or a barrier was never signalled",
      spin_timeout_ns_ / 1'000'000));
}

void WorkStream::abandon() {
  timing_steps_ = false;
  release();
  cudaStreamSynchronize(handle());
  flags_->spin_expired = 0;
}

bool WorkStream::hold_expired() const { return std::atomic_ref(flags_->hold_expired).load() != 0; }

void WorkStream::release() { std::atomic_ref(flags_->released).store(ticket_); }

void WorkStream::record_event() {
  if (recorded_ == events_.size()) {
    cudaEvent_t event = nullptr;
    KERNELPROOF_CUDA(cudaEventCreateWithFlags, &event, cudaEventDefault);
    events_.emplace_back(event);
  }
  KERNELPROOF_CUDA(cudaEventRecord, events_[recorded_++].get(), handle());
}

void WorkStream::start_timer(TimerOptions options) {
  is_held_ = options.hold && !launches_block_;
  if (is_held_) {
    flags_->hold_expired = 0;
    launch_blocker(*this, &flags_->released, ++ticket_, {&flags_->hold_expired, hold_timeout_ns});
    // As under a debugger. Every hold would then last until its time-out.
    launches_block_ = hold_expired() && ++blocked_launches_ > 1;
  }
  recorded_ = 0;
  steps_.clear();
  timing_steps_ = options.steps;
  record_event();
}

void WorkStream::step(const std::string& name) {
  if (!timing_steps_) return;
  steps_.push_back(name);
  record_event();
}

void WorkStream::stop_timer() {
  timing_steps_ = false;
  record_event();
  release();
}

// Like the host's clock, it counts an interval too short to see as one nanosecond.
double WorkStream::between_us(std::size_t first, std::size_t last) const {
  float elapsed_ms = 0;
  KERNELPROOF_CUDA(cudaEventElapsedTime, &elapsed_ms, events_[first].get(), events_[last].get());
  return std::max(1e3 * elapsed_ms, 1e-3);
}

DeviceTimes WorkStream::read_timer() const {
  DeviceTimes times{between_us(0, recorded_ - 1), {}, is_held_ && !hold_expired()};
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    times.steps_us.emplace_back(steps_[i], between_us(i + 1, i + 2));
  }
  return times;
}

}  // namespace kernelproof::cuda
