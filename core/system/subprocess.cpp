#include "core/system/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include <kernelproof/error.hpp>

#include "core/system/clock.hpp"
#include "core/system/files.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::array stop_signals = {SIGINT, SIGTERM, SIGHUP};
constexpr std::size_t kept_bytes = std::size_t{16} << 10;
constexpr std::size_t shown_lines = 8;
constexpr int tick_ms = 200;

// Holds back the signals that the wait loop takes.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked{};
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGCHLD);
    for (const int stop : stop_signals) {
      struct sigaction action {};
      sigaction(stop, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&blocked, stop);  // As under nohup.
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    arrivals = Descriptor(signalfd(-1, &blocked, SFD_NONBLOCK | SFD_CLOEXEC));
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }

  void throw_if_stopped() const {
    for (signalfd_siginfo info{}; read(arrivals.get(), &info, sizeof info) > 0;) {
      if (info.ssi_signo != SIGCHLD) throw Interrupted(static_cast<int>(info.ssi_signo));
    }
  }

  sigset_t previous{};
  Descriptor arrivals;
};

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw ResourceError("cannot open a pipe: " + system_error_text());
    }
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  // Takes what has arrived, without waiting.
  void drain(std::string& tail) {
    pollfd waiting{reader.get(), POLLIN, 0};
    if (poll(&waiting, 1, 0) <= 0) return;
    std::string block(std::size_t{1} << 16, '\0');
    const ssize_t got = read(reader.get(), block.data(), block.size());
    if (got <= 0) reader = Descriptor();
    tail.append(block, 0, std::max<ssize_t>(got, 0));
    tail.erase(0, tail.size() - std::min(tail.size(), kept_bytes));
  }

  Descriptor reader;
  Descriptor writer;
};

// A forked process that ends with this object, or with its parent.
class Child {
 public:
  explicit Child(const std::function<void()>& body) {
    std::signal(SIGCHLD, SIG_DFL);
    const pid_t parent = getpid();
    id_ = fork();
    if (id_ < 0) throw ResourceError("cannot start a child process: " + system_error_text());
    if (id_ > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent) body();
    _exit(0);
  }
  ~Child() {
    kill(-id_, SIGKILL);  // Its group, if it has made one.
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  Child(const Child&) = delete;

  // The child is left unreaped, so that its id stays its own until the destructor.
  bool has_ended(Ending& ending, int options) const {
    siginfo_t info{};
    while (waitid(P_PID, id_, &info, WEXITED | WNOWAIT | options) != 0 && errno == EINTR) {
    }
    if (info.si_pid != 0)
      (info.si_code == CLD_EXITED ? ending.status : ending.signal) = info.si_status;
    return info.si_pid != 0;
  }

 private:
  pid_t id_;
};

}  // namespace

std::vector<std::string> own_environment() {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  return variables;
}

std::string Ending::text() const {
  if (timed_out) return "hung, or outlasted its time limit";
  if (signal == SIGKILL) return "was killed (signal 9), perhaps for lack of memory";
  if (signal != 0) return fmt::format("crashed with signal {} ({})", signal, strsignal(signal));
  return status == 0 ? "" : fmt::format("exited with status {}", status);
}

std::string Ending::last_errors() const {
  std::vector<std::string> lines = split(trim(err), '\n');
  lines.erase(lines.begin(), lines.end() - std::min(lines.size(), shown_lines));
  for (std::string& line : lines) {
    line = printable(trim(line.substr(line.size() - std::min<std::size_t>(line.size(), 500))));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

Ending run_program(Invocation invocation) {
  const std::string file = invocation.file.empty() ? invocation.words.at(0) : invocation.file;
  const std::vector<char*> argv = c_strings(invocation.words);
  const std::vector<char*> envp = c_strings(invocation.environment);
  const BlockedSignals signals;
  Pipe out;
  Pipe err;
  Pipe start;
  const Child child([&] {
    sigprocmask(SIG_SETMASK, &signals.previous, nullptr);
    fcntl(invocation.inherited_descriptor, F_SETFD, 0);
    if (invocation.apart) {
      setpgid(0, 0);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(err.writer.get(), STDERR_FILENO);
    }
    dup2(invocation.apart ? out.writer.get() : STDERR_FILENO, STDOUT_FILENO);
    execvpe(file.c_str(), argv.data(), envp.data());
    const int cause = errno;
    _exit(write(start.writer.get(), &cause, sizeof cause) > 0 ? 127 : 126);
  });
  for (Pipe* pipe : {&out, &err, &start}) pipe->writer = Descriptor();
  if (int cause = 0; read(start.reader.get(), &cause, sizeof cause) > 0) {
    throw InputError(fmt::format("cannot run {}: {}", printable(file), std::strerror(cause)));
  }
  Ending ending;
  for (double waited_s = 0; waited_s < invocation.timeout_s;) {
    const std::int64_t start_ns = now_ns();
    std::array<pollfd, 3> waiting = {{{signals.arrivals.get(), POLLIN, 0},
                                      {out.reader.get(), POLLIN, 0},
                                      {err.reader.get(), POLLIN, 0}}};
    poll(waiting.data(), waiting.size(), tick_ms);
    signals.throw_if_stopped();
    const bool ended = child.has_ended(ending, WNOHANG);
    out.drain(ending.out);
    err.drain(ending.err);
    if (!invocation.apart && std::ranges::count(stop_signals, ending.signal) > 0) {
      throw Interrupted(ending.signal);
    }
    if (ended) return ending;
    waited_s += std::min(elapsed_us(start_ns) / 1e6, 1.0);  // Time spent suspended is no hang.
    invocation.on_tick();
  }
  ending.timed_out = true;
  return ending;
}

bool survives(const std::function<void()>& action, int cpu_seconds) {
  const Child child([&] {
    const rlimit time{static_cast<rlim_t>(cpu_seconds), static_cast<rlim_t>(cpu_seconds)};
    setrlimit(RLIMIT_CPU, &time);
    prctl(PR_SET_DUMPABLE, 0);
    for (const int fatal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT}) std::signal(fatal, SIG_DFL);
    close(STDERR_FILENO);
    try {
      action();
    } catch (...) {
      return;  // The caller meets the same error when it repeats the action.
    }
  });
  Ending ending;
  return child.has_ended(ending, 0) && ending.ok();
}

}  // namespace kernelproof
