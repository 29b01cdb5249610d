#include "driver/steps/executor.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "driver/steps/server.hpp"

namespace kernelproof {
namespace {

constexpr double probe_timeout_s = 120;

// A kernel that calls exit(0) must not end its caller as a success.
class ExitGuard {
 public:
  ExitGuard() {
    [[maybe_unused]] static const int once = std::atexit([] {
      if (guarded_process_ != getpid()) return;
      std::fputs("kernelproof: the program was told to exit during a measurement\n", stderr);
      std::fflush(nullptr);
      std::_Exit(static_cast<int>(Severity::failure));
    });
    guarded_process_ = getpid();
  }
  ~ExitGuard() { guarded_process_ = 0; }

 private:
  static inline std::atomic<pid_t> guarded_process_;
};

class InProcess final : public Executor, Observer {
 public:
  explicit InProcess(const std::vector<Workload>& workloads) : server_(workloads, *this, false) {}

  Whereabouts whereabouts() const override { return where_; }

 private:
  message::Reply exchange(const message::Request& request) override {
    const ExitGuard guard;
    return server_.answer(request);
  }

  void doing(const std::string& twin, const std::string& activity) override {
    where_.twin = twin;
    where_.activity = activity;
  }
  void calling(double /*expected_us*/) override {}
  void twin_failed(const TwinRecord& twin) override { where_.failures[twin.name] = twin.reason; }

  Whereabouts where_;
  Server server_;
};

BackendReport probe(Execution execution, const std::string& backend, int threads) {
  if (std::ranges::count(built_backends(), backend) == 0)
    return {backend, {}, {{"not built into this binary", ""}}};
  execution.timeout_s = probe_timeout_s;
  const auto failed = [&](const std::exception& error) -> BackendReport {
    return {backend, {}, {{std::string("the search for devices failed: ") + error.what(), ""}}};
  };
  const auto executor = execution.start();
  try {
    return executor->ask(message::Probe{backend, threads});
  } catch (const Breakdown& error) {
    return failed(error);
  } catch (const ResourceError& error) {
    return failed(error);
  }
}

}  // namespace

void Executor::give_up(const Failure& failure) {
  using Kind = Failure::Kind;
  if (failure.kind == Kind::output || failure.kind == Kind::resource) failure.raise();
  throw Breakdown(failure.kind == Kind::other ? Fault::crashed : Fault::mistake, failure.message);
}

std::unique_ptr<Executor> Execution::start() const {
  if (child) return start_child(*child, timeout_s);
  return std::make_unique<InProcess>(workloads);
}

std::vector<BackendReport> find_devices(const Execution& execution, const std::string& backend,
                                        int threads) {
  std::vector<BackendReport> reports;
  for (const std::string& name : backend == "auto" ? known_backends() : std::vector{backend})
    reports.push_back(probe(execution, name, threads));
  return reports;
}

}  // namespace kernelproof
