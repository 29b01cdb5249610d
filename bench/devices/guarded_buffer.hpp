// A buffer on the device, with guard bytes on both sides.
#pragma once

#include <deque>
#include <string>

#include "bench/devices/device.hpp"

namespace kernelproof {

class GuardedBuffer {
 public:
  static constexpr std::size_t guard_bytes = 4096;

  /// Zeroed. `salt` makes its guards unlike any other buffer's.
  GuardedBuffer(Device& device, Buffer spec, const std::string& salt);

  const Buffer& spec() const { return spec_; }
  std::byte* data() const { return memory_.get() + guard_bytes; }
  Extent extent() const { return {data(), bytes_}; }
  /// As `data`, and keeps the memory alive.
  std::shared_ptr<std::byte> shared_data() const { return {memory_, data()}; }

  /// Sets what an input, constant or inout buffer holds after `reset`.
  void set_contents(const Tensor& contents);
  /// Rewrites the guards, and uploads or poisons the buffer as its role asks.
  void reset();
  void reset_guards();
  /// Uploads the contents of an input or inout buffer, and leaves the guards as they are.
  void load();
  /// Gives an inout buffer its contents back.
  void restore();

  /// It shares the elements of the last one, if that is still alive and has the same bits.
  Tensor download() const;
  /// These two leave it on a GPU that has room. The first holds only until the buffer is written.
  Tensor view() const;
  Tensor snapshot() const;
  /// Whether an output's first or last element is as it was before the call.
  bool has_untouched_end() const;
  /// Where the guards were overwritten; empty if nowhere.
  std::string guard_damage() const;
  /// Where an input or constant buffer was changed; empty if nowhere.
  std::string input_damage() const;

 private:
  void put_contents(std::byte* to) const;
  void upload();
  /// None if the bytes themselves are to be compared.
  std::optional<std::uint64_t> remote_sum() const;

  Device* device_;
  Buffer spec_;
  std::size_t bytes_;
  std::shared_ptr<std::byte> memory_;
  DeviceMemory initial_;  // Of an inout buffer.
  Tensor guard_;
  Tensor contents_;
  std::optional<std::uint64_t> contents_sum_;
  mutable std::weak_ptr<std::byte> downloaded_;
  mutable std::optional<std::uint64_t> downloaded_sum_;
};

/// A deque, so that addresses of buffers stay valid as more are added.
using GuardedBuffers = std::deque<GuardedBuffer>;

}  // namespace kernelproof
