// Copies of this process.
#pragma once

#include <functional>
#include <optional>

#include "core/system/files.hpp"
#include "core/system/subprocess.hpp"
#include "core/text/json.hpp"

namespace kernelproof {

/// These throw ResourceError if the system has no more of them to give.
struct Pipe {
  Pipe();

  Descriptor reader;
  Descriptor writer;
};

/// It ends with this object, or with its parent.
class ForkedProcess {
 public:
  explicit ForkedProcess(const std::function<void()>& body);
  ~ForkedProcess();
  ForkedProcess(const ForkedProcess&) = delete;

  /// Sets the status or the signal. `options` are those of waitid.
  bool has_ended(Ending& ending, int options) const;

 private:
  int id_;
};

/// Code that may crash or spin, run in a copy of this process while this one goes on.
class RiskyTask {
 public:
  RiskyTask(const std::function<Json()>& action, int cpu_seconds);

  /// Waits for what the action returns, or throws what it threw. Empty if it crashed or spun.
  std::optional<Json> result();

 private:
  Pipe pipe_;
  ForkedProcess process_;
};

}  // namespace kernelproof
