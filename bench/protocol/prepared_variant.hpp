// A variant that is ready to launch on one case, with the buffers that it asked for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/devices/guarded_buffer.hpp"
#include "bench/protocol/guest.hpp"
#include "bench/protocol/measurement.hpp"

namespace kernelproof {

/// What all variants of a case share.
struct Workspace {
  Workspace(Device& on, Observer& watcher, Case spec_of_case, Tensors constant_tensors);
  /// Takes effect at the next reset.
  void set_inputs(Tensors tensors);

  Device& device;
  Observer& observer;
  Case spec;
  Tensors constants;
  Tensors inputs;
  GuardedBuffers buffers;
  std::map<std::string, std::string> libraries;
};

using BufferList = std::vector<const GuardedBuffer*>;

class PreparedVariant final : public Setup {
 public:
  /// With `traced_tasks` above 0, this is the traced build. Throws what the variant throws.
  PreparedVariant(Workspace& workspace, const Variant& variant, std::size_t traced_tasks = 0);
  PreparedVariant(const PreparedVariant&) = delete;  // Launches may point to it.

  const Launch& launch() const { return launch_; }
  /// Throws Unavailable if the launches cannot be captured.
  Graph capture();
  Launch host(const GuestPrepare& guest);
  const std::optional<GuestCalls>& guest() const { return guest_; }
  /// Follows a call whose outputs are to be looked at.
  void collect() const {
    if (guest_) guest_->collect(false);
  }
  /// The checksums that these outputs would have after `collect`, with as little copied as can be.
  Checksums result_sums(const BufferList& outputs) const;
  bool allocates_results() const { return !collected_.empty(); }
  bool has_probes() const { return !probes_.empty(); }
  void run_probes() const;
  std::vector<Buffer> own_outputs() const;

  /// These cover the case's buffers and the variant's own. See GuardedBuffer. Every call follows
  /// one of the first two, so they tell the observer.
  void reset();
  void restore(double expected_us = 0);
  /// Puts these inputs in the buffers, and changes nothing else.
  void load(const Tensors& inputs, bool are_new = true);
  /// Fills the outputs and the scratch, in the device's `fill_way`.
  void poison() const;
  BufferList buffers(std::initializer_list<Role> roles) const;
  std::string guard_damage() const { return first_damage(&GuardedBuffer::guard_damage); }
  std::string input_damage() const { return first_damage(&GuardedBuffer::input_damage); }
  Tensors outputs() const;

  /// Empty unless this is a traced build that records tasks.
  const std::optional<TraceLimits>& trace_limits() const { return trace_limits_; }
  /// The tasks that ran since the last reset.
  std::vector<TaskRecord> download_tasks() const;

  const Case& spec() const override { return spec_; }
  const Tensor& constant(const std::string& name) const override;
  int processors() const override;
  std::int64_t cache_bytes() const override { return workspace_.device.info().cache_bytes; }
  void note_library(const std::string& name, const std::string& version) override;
  TaskRecord* task_records(TraceLimits limits) override;
  bool traced() const override { return traced_tasks_ > 0; }

  int fill_way = 0;

 private:
  void* address(const std::string& name, DType dtype) const override;
  void* add_buffer(const Buffer& buffer, const Tensor* contents) override;
  void add_probe(Launch launch) override { probes_.push_back(std::move(launch)); }
  bool is_collected(const GuardedBuffer& buffer) const;
  std::string first_damage(std::string (GuardedBuffer::*search)() const) const;

  Workspace& workspace_;
  std::string name_;
  Case spec_;  // With the variant's own buffers added.
  GuardedBuffers own_;
  std::vector<GuardedBuffer*> all_;
  std::size_t traced_tasks_;
  GuardedBuffer* records_ = nullptr;
  std::optional<TraceLimits> trace_limits_;
  std::vector<Launch> probes_;
  std::optional<GuestCalls> guest_;
  std::vector<std::string> collected_;
  bool is_captured_ = false;
  Launch launch_;
};

}  // namespace kernelproof
