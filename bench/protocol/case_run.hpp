// The state of one case while its protocol runs, and the protocol's phases.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <set>
#include "bench/protocol/measure.hpp"
#include "bench/protocol/prepared_variant.hpp"
#include "reference/gates/gates.hpp"

namespace kernelproof {

/// What a twin's gated call left, and so what its other calls on those inputs must leave.
struct Gated {
  BufferList outputs;  ///< Without those that a probe writes.
  std::set<Checksums> right_sums;
  Checksums input_sums;
  Tensors tensors;  ///< Kept only for a non-deterministic twin, like the tolerances.
  std::vector<AppliedTolerance> tolerances;
};

/// A call outside the two fixtures' gates did something wrong. It fails both twins of its variant.
struct WrongCall : std::runtime_error {
  WrongCall(const char* of_gate, const std::string& what)
      : std::runtime_error(what), gate(of_gate) {}
  const char* gate;
};

struct Twin {
  TwinRecord* record = nullptr;
  const Variant* variant = nullptr;
  std::shared_ptr<PreparedVariant> prepared;  ///< Shared with the other twin.
  Call call;
  bool can_hold = false;  ///< A call can be queued in full without waiting for the device.
  std::shared_ptr<int> lost_holds = std::make_shared<int>();
  bool has_steps = false;
  double call_us = 0;  ///< What a call costs, once it has been warmed up.
  Gated gated;

  bool passing() const { return record->status == Status::pass; }
  TwinOutputs with_outputs(Tensors outputs) const {
    return {record->name, record->variant, record->deterministic, std::move(outputs),
            record->computes_in};
  }
};

struct CaseRun {
  const Problem& problem;
  const Settings& settings;
  Device& device;
  Workspace& workspace;
  CaseRecord& record;
  std::vector<Twin> twins;
  int fixture = 0;                  ///< The last that was gated.
  Tensors gated_inputs;             ///< Its inputs, which are loaded whenever no twin is at work.
  std::set<Checksums> seen_inputs;  ///< Their checksums, once new ones are being made.
  std::optional<Tensors> other_inputs;  ///< Some that are not the gated ones, once they are needed.
  int seeds = 0;                        ///< Those tried for new inputs.
  CaseTraces traces;

  /// Keeps the first reason.
  void fail(Twin& twin, const std::string& reason);
  void fail_variant(Twin& twin, const std::string& activity, const WrongCall& fault);
  /// Runs a passing twin's code. If that throws, the twin fails, or is unavailable, and the case
  /// goes on. Returns whether the twin still passes.
  bool attempt(Twin& twin, const std::string& activity, const std::function<void()>& action);
  /// Stores a gate's result, and fails the twin if it is bad.
  void add_gate(Twin& twin, int of_fixture, GateRecord gate);
  void add_note(const std::string& note);

  /// Whether a call is too long to notice what the host did before it, and what is in the cache.
  bool is_long(double call_us) const;

  std::vector<Twin*> passing_twins();
  Subject subject_of(Twin& twin);
};

/// Enqueues a prepared variant's launches, or replays a new capture of them.
Call make_call(Device& device, PreparedVariant& prepared, Mode mode);

/// Prepares and warms each variant, and captures its graph.
void prepare_twins(CaseRun& run);
struct GatedFixture {
  Evidence evidence;
  GateResults results;
};
/// Runs each passing twin on these inputs and judges it.
GatedFixture gate_twins(CaseRun& run, const Tensors& inputs, int fixture);
/// Judges each passing twin on each stress input that can be made from the gated inputs.
void stress_twins(CaseRun& run);
/// Calls each passing twin until its times have settled, and sizes its batch by them.
void warm_up_twins(CaseRun& run);
/// Records and checks the task traces of each passing twin, on each gated fixture.
void trace_twins(CaseRun& run, const std::vector<Evidence>& fixtures);
/// Further rounds under the backend's profiler, if it has one. Returns whether the record changed.
bool profile_twins(CaseRun& run);

}  // namespace kernelproof
