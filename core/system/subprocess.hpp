// Other processes: programs run without a shell, and trials of code that may crash.
#pragma once

#include <cmath>
#include <exception>
#include <functional>
#include <string>
#include <vector>

namespace kernelproof {

/// The user or the system asked this process to stop. Any child has been ended.
struct Interrupted : std::exception {
  explicit Interrupted(int signal_number) : signal(signal_number) {}
  const char* what() const noexcept override { return "interrupted"; }
  int signal;
};

/// This process's variables, each as KEY=VALUE.
std::vector<std::string> own_environment();

struct Invocation {
  std::vector<std::string> words;
  std::string file;  ///< What to execute; if empty, the first word, looked up in PATH.
  std::vector<std::string> environment = own_environment();
  double timeout_s = INFINITY;
  /// If true, the program gets no input and a process group that ends with it, and its output is
  /// collected. If false, it shares this process's, but prints to standard error only.
  bool apart = true;
  int inherited_descriptor = -1;
  std::function<void()> on_tick = [] {};  ///< Called a few times a second.
};

struct Ending {
  bool timed_out = false;
  int signal = 0;
  int status = 0;
  std::string out;  ///< The last 16 KiB of each.
  std::string err;

  bool ok() const { return !timed_out && signal == 0 && status == 0; }
  /// "crashed with ...", "exited with ..." and so on; empty if it ended well.
  std::string text() const;
  /// The last lines of `err`.
  std::string last_errors() const;
};

/// The child dies if this process does. Throws InputError if the program cannot be started.
Ending run_program(Invocation invocation);

/// Whether `action` returns or throws, in a copy of this process, within that much CPU time.
bool survives(const std::function<void()>& action, int cpu_seconds);

}  // namespace kernelproof
