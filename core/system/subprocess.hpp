// Other programs, run without a shell.
#pragma once

#include <cmath>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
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
  /// If true, the program gets no input and a process group that ends with it, and its output is
  /// collected. If false, it shares this process's, but prints to standard error only.
  bool apart = true;
  std::vector<int> inherited_descriptors;
  std::size_t kept_bytes = 16 << 10;  ///< Of the end of each output.
  /// It starts on this one of the allowed cores, counted round and round, and is free to leave it.
  std::optional<int> first_core;
};

struct Ending {
  bool timed_out = false;
  int signal = 0;
  int status = 0;
  std::string out;
  std::string err;

  bool ok() const { return !timed_out && signal == 0 && status == 0; }
  /// "crashed with ...", "exited with ..." and so on; empty if it ended well.
  std::string text() const;
  /// The last lines of `err`.
  std::string last_errors() const;
};

/// A program that dies with this object, or with this process.
class RunningProgram {
 public:
  /// Throws InputError if it cannot be started.
  explicit RunningProgram(Invocation invocation);
  ~RunningProgram();

  /// Returns nothing as soon as `descriptor` can be read, and else how the program ended. `on_tick`
  /// gets the seconds since its last call, a few times a second, and gives up by returning false.
  /// Throws Interrupted.
  std::optional<Ending> wait(int descriptor, const std::function<bool(double seconds)>& on_tick);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Runs a program to its end.
Ending run_program(
    Invocation invocation, double timeout_s = INFINITY,
    const std::function<void()>& on_tick = [] {});

}  // namespace kernelproof
