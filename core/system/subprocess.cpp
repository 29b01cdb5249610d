#include "core/system/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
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
#include "core/system/fork.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::array stop_signals = {SIGINT, SIGTERM, SIGHUP};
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

// Takes what has arrived, without waiting.
void drain(Descriptor& reader, std::string& tail, std::size_t kept_bytes) {
  pollfd waiting{reader.get(), POLLIN, 0};
  if (poll(&waiting, 1, 0) <= 0) return;
  std::string block(std::size_t{1} << 16, '\0');
  const ssize_t got = read(reader.get(), block.data(), block.size());
  if (got <= 0) reader = Descriptor();
  tail.append(block, 0, std::max<ssize_t>(got, 0));
  tail.erase(0, tail.size() - std::min(tail.size(), kept_bytes));
}

void move_to_core(int place) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  place %= CPU_COUNT(&allowed);
  int core = 0;
  while (!CPU_ISSET(core, &allowed) || place-- > 0) ++core;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(core, &only);
  sched_setaffinity(0, sizeof only, &only);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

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

struct RunningProgram::Parts {
  bool apart = true;
  std::size_t kept_bytes = 0;
  Pipe out;
  Pipe err;
  std::optional<ForkedProcess> process;
  Ending ending;
};

RunningProgram::RunningProgram(Invocation invocation) : parts_(std::make_unique<Parts>()) {
  const std::string file = invocation.file.empty() ? invocation.words.at(0) : invocation.file;
  const std::vector<char*> argv = c_strings(invocation.words);
  const std::vector<char*> envp = c_strings(invocation.environment);
  parts_->apart = invocation.apart;
  parts_->kept_bytes = invocation.kept_bytes;
  Pipe start;
  parts_->process.emplace([&] {
    for (const int descriptor : invocation.inherited_descriptors) fcntl(descriptor, F_SETFD, 0);
    if (invocation.apart) {
      setpgid(0, 0);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(parts_->err.writer.get(), STDERR_FILENO);
    }
    dup2(invocation.apart ? parts_->out.writer.get() : STDERR_FILENO, STDOUT_FILENO);
    if (invocation.first_core) move_to_core(*invocation.first_core);
    execvpe(file.c_str(), argv.data(), envp.data());
    const int cause = errno;
    _exit(write(start.writer.get(), &cause, sizeof cause) > 0 ? 127 : 126);
  });
  for (Pipe* pipe : {&parts_->out, &parts_->err, &start}) pipe->writer = Descriptor();
  if (int cause = 0; read(start.reader.get(), &cause, sizeof cause) > 0) {
    throw InputError(fmt::format("cannot run {}: {}", printable(file), std::strerror(cause)));
  }
}

RunningProgram::~RunningProgram() = default;

std::optional<Ending> RunningProgram::wait(int descriptor,
                                           const std::function<bool(double)>& on_tick) {
  const BlockedSignals signals;
  Ending& ending = parts_->ending;
  // The first look does not wait, since the program may have ended before its signal was blocked.
  for (int wait_ms = 0;; wait_ms = tick_ms) {
    const std::int64_t start_ns = now_ns();
    std::array<pollfd, 4> waiting = {{{descriptor, POLLIN, 0},
                                      {signals.arrivals.get(), POLLIN, 0},
                                      {parts_->out.reader.get(), POLLIN, 0},
                                      {parts_->err.reader.get(), POLLIN, 0}}};
    poll(waiting.data(), waiting.size(), wait_ms);
    signals.throw_if_stopped();
    const bool ended = parts_->process->has_ended(ending, WNOHANG);
    if (poll(waiting.data(), 1, 0) > 0) return std::nullopt;
    drain(parts_->out.reader, ending.out, parts_->kept_bytes);
    drain(parts_->err.reader, ending.err, parts_->kept_bytes);
    if (!parts_->apart && std::ranges::count(stop_signals, ending.signal) > 0) {
      throw Interrupted(ending.signal);
    }
    // Time spent suspended is no hang.
    ending.timed_out = !ended && !on_tick(std::min(elapsed_us(start_ns) / 1e6, 1.0));
    if (ended || ending.timed_out) return ending;
  }
}

Ending run_program(Invocation invocation, double timeout_s, const std::function<void()>& on_tick) {
  return *RunningProgram(std::move(invocation)).wait(-1, [&](double seconds) {
    on_tick();
    timeout_s -= seconds;
    return timeout_s > 0;
  });
}

}  // namespace kernelproof
