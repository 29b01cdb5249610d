// Where the steps of one measurement run: in this process, or in a child of its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "driver/steps/messages.hpp"

namespace kernelproof {

/// A step has ended badly, in a way that concerns no other case.
struct Breakdown : std::runtime_error {
  Breakdown(Fault kind, const std::string& what) : std::runtime_error(what), fault(kind) {}
  Fault fault;
};

/// What a measurement was doing when it was last heard of.
struct Whereabouts {
  std::string twin;
  std::string activity;
  std::map<std::string, std::string> failures;  ///< The reasons, by twin.
};

class Executor {
 public:
  virtual ~Executor() = default;

  /// Throws Breakdown; or Interrupted, OutputError or ResourceError, which concern the whole run.
  template <class Request>
  typename Request::Reply ask(const Request& request) {
    message::Reply reply = exchange(request);
    if (const Failure* failure = std::get_if<Failure>(&reply)) give_up(*failure);
    return std::get<typename Request::Reply>(std::move(reply));
  }
  /// After the last request. Throws Breakdown if the child does not end well.
  virtual void close() {}
  virtual Whereabouts whereabouts() const = 0;

 private:
  virtual message::Reply exchange(const message::Request& request) = 0;
  [[noreturn]] static void give_up(const Failure& failure);
};

/// How executors are made.
struct Execution {
  const std::vector<Workload>& workloads;
  std::optional<ChildCommand> child;
  /// How long a child may go on without a sign of life, beyond the time that its call should take.
  double timeout_s = 600;

  std::unique_ptr<Executor> start() const;
};

/// The named backend, or all for "auto". Each has its own executor, so a driver that crashes a
/// child costs only its own backend.
std::vector<BackendReport> find_devices(const Execution& execution, const std::string& backend,
                                        int threads);

/// A child is a fresh execution, because a fork can hang once OpenMP or CUDA has started, and it
/// dies with its parent. Throws InputError if the command cannot be started.
std::unique_ptr<Executor> start_child(const ChildCommand& command, double timeout_s);

}  // namespace kernelproof
