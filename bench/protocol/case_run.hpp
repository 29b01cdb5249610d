// The state of one case while its protocol runs, and the protocol's phases.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/protocol/measure.hpp"
#include "bench/protocol/prepared_variant.hpp"

namespace kernelproof {

struct Twin {
  TwinRecord* record = nullptr;
  const Variant* variant = nullptr;
  std::shared_ptr<PreparedVariant> prepared;  ///< Shared with the other twin.
  Call call;
  bool can_hold = false;  ///< A call can be queued in full without waiting for the device.
  bool has_steps = false;
  double call_us = 0;  ///< What a call costs, once it has been warmed up.

  bool passing() const { return record->status == Status::pass; }
  /// Throws, naming the place, if a call has written out of bounds.
  void require_whole_guards() const;
};

struct CaseRun {
  const Problem& problem;
  const Settings& settings;
  Device& device;
  Workspace& workspace;
  CaseRecord& record;
  std::vector<Twin> twins;

  /// Keeps the first reason.
  void fail(Twin& twin, const std::string& reason);
  /// Runs a passing twin's code. If that throws, the twin fails, or is unavailable, and the case
  /// goes on. Returns whether the twin still passes.
  bool attempt(Twin& twin, const std::string& activity, const std::function<void()>& action);
  /// Stores a gate's result, and fails the twin if it is bad.
  void add_gate(Twin& twin, int fixture, const GateRecord& gate);
  void add_note(const std::string& note);

  std::vector<Twin*> passing_twins();
  Subject subject_of(Twin& twin) const;
};

/// Enqueues a prepared variant's launches, or replays a new capture of them.
Call make_call(Device& device, const PreparedVariant& prepared, Mode mode);

/// Prepares and warms each variant, and captures its graph.
void prepare_twins(CaseRun& run);
/// Runs each passing twin on these inputs and judges it.
Evidence gate_twins(CaseRun& run, const Tensors& inputs, int fixture);
/// Calls each passing twin until its times have settled, and sizes its batch by them.
void warm_up_twins(CaseRun& run);
/// Records and checks the task traces of each passing twin, on each gated fixture.
CaseTraces trace_twins(CaseRun& run, const std::vector<Evidence>& fixtures);
/// Further rounds under the backend's profiler, if it has one.
void profile_twins(CaseRun& run);

}  // namespace kernelproof
