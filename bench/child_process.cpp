#include "bench/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <kernelproof/error.hpp>

#include "bench/cpu/topology.hpp"
#include "core/clock.hpp"
#include "core/text.hpp"

namespace kernelproof {
namespace {

constexpr const char* mailbox_variable = "KERNELPROOF_MAILBOX";
constexpr std::array stop_signals = {SIGINT, SIGTERM, SIGHUP};

// The same arguments, since a user's main may choose its workloads by them.
std::vector<std::string> own_arguments() {
  const Descriptor file(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
  std::vector<std::string> arguments = split(read_to_end(file), '\0');
  arguments.pop_back();
  return arguments;
}

// Without the variables that would change the workers' number, places or waiting, or the rounds.
std::vector<std::string> child_environment(int mailbox) {
  std::vector<std::string> variables = {fmt::format("{}={}", mailbox_variable, mailbox)};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto has_prefix = [&](const char* prefix) { return text.starts_with(prefix); };
    if (std::ranges::none_of(std::array{"OMP_", "GOMP_", "KMP_", "BENCHMARK_"}, has_prefix) ||
        has_prefix("OMP_STACKSIZE=")) {
      variables.emplace_back(text);
    }
  }
  return variables;
}

// Holds back the signals that the wait loop takes.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    for (const int stop : stop_signals) {
      struct sigaction action {};
      sigaction(stop, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&blocked, stop);  // As under nohup.
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }

  sigset_t blocked{};
  sigset_t previous{};
};

pid_t spawn(int mailbox, const sigset_t& signal_mask) {
  std::vector<std::string> arguments = own_arguments();
  std::vector<std::string> variables = child_environment(mailbox);
  const std::vector<char*> argv = c_strings(arguments);
  const std::vector<char*> envp = c_strings(variables);
  undo_openmp_binding();
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw ResourceError("cannot start a child process: " + system_error_text());
  if (child > 0) return child;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(127);
  sigprocmask(SIG_SETMASK, &signal_mask, nullptr);
  fcntl(mailbox, F_SETFD, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // What a kernel prints must not spoil --json.
  execve("/proc/self/exe", argv.data(), envp.data());
  _exit(127);
}

void end_child(pid_t child) {
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

std::string describe_ending(int status) {
  if (WIFEXITED(status)) {
    return WEXITSTATUS(status) == 0 ? ""
                                    : fmt::format("exited with status {}", WEXITSTATUS(status));
  }
  const int cause = WTERMSIG(status);
  if (std::ranges::count(stop_signals, cause) > 0) throw Interrupted(cause);
  if (cause == SIGKILL) return "was killed (signal 9), perhaps for lack of memory";
  return fmt::format("crashed with signal {} ({})", cause, strsignal(cause));
}

}  // namespace

std::string run_child(const Mailbox& mailbox, double timeout_s,
                      const std::function<void()>& on_tick) {
  const BlockedSignals signals;
  const pid_t child = spawn(mailbox.descriptor(), signals.previous);
  constexpr timespec tick{0, 200'000'000};
  for (double waited_s = 0; waited_s < timeout_s;) {
    const std::int64_t start_ns = now_ns();
    const int signal = sigtimedwait(&signals.blocked, nullptr, &tick);
    if (signal > 0 && signal != SIGCHLD) {
      end_child(child);
      throw Interrupted(signal);
    }
    int status = 0;
    if (waitpid(child, &status, WNOHANG) == child) return describe_ending(status);
    waited_s += std::min(elapsed_us(start_ns) / 1e6, 1.0);  // Time spent suspended is no hang.
    on_tick();
  }
  end_child(child);
  return fmt::format("hung, or outlasted the case's --timeout of {:g} s", timeout_s);
}

std::optional<Mailbox> inherited_mailbox() {
  const char* value = std::getenv(mailbox_variable);
  if (value == nullptr) return std::nullopt;
  Descriptor file(static_cast<int>(parse_integer(value).value_or(-1)));
  unsetenv(mailbox_variable);
  fcntl(file.get(), F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_NAME, program_invocation_short_name);  // Or `ps` would show "exe".
  return Mailbox(std::move(file));
}

}  // namespace kernelproof
