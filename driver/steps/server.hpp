// Carries out the driver's requests. The same code runs in the caller's process and in a child.
#pragma once

#include <memory>
#include <vector>

#include "bench/protocol/measurement.hpp"
#include "driver/steps/messages.hpp"

namespace kernelproof {

class Server {
 public:
  Server(std::vector<Workload> workloads, Observer& observer, bool in_own_process)
      : workloads_(std::move(workloads)), observer_(observer), in_own_process_(in_own_process) {}

  /// An exception becomes a Failure.
  message::Reply answer(const message::Request& request);

 private:
  static BackendReport serve(const message::Probe& request);
  message::Prepared serve(const message::Prepare& request);
  message::Timed serve(const message::Round& request);
  message::Done serve(const message::Finish& request);
  message::Done serve(const message::Profile& request);
  message::Done serve(const message::Try& request);
  const Workload& workload_named(const std::string& name) const;

  std::vector<Workload> workloads_;
  Observer& observer_;
  bool in_own_process_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Measurement> measurement_;
};

}  // namespace kernelproof
