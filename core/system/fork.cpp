#include "core/system/fork.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/failure.hpp"
#include "core/text/fields.hpp"

namespace kernelproof {
namespace {

void attempt_in_copy(const std::function<Json()>& action, int cpu_seconds, int out) {
  // The soft limit ends it with SIGXCPU, which tells spinning from being killed.
  const rlimit time{static_cast<rlim_t>(cpu_seconds), static_cast<rlim_t>(cpu_seconds + 1)};
  setrlimit(RLIMIT_CPU, &time);
  prctl(PR_SET_DUMPABLE, 0);
  for (const int fatal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGXCPU}) std::signal(fatal, SIG_DFL);
  close(STDERR_FILENO);
  Json outcome;
  try {
    outcome["result"] = action();
  } catch (const std::exception&) {
    outcome["failure"] = to_json(Failure::current());
  }
  const std::string bytes = outcome.pack();
  if (write(out, bytes.data(), bytes.size()) != std::ssize(bytes)) std::raise(SIGKILL);
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw ResourceError("cannot open a pipe: " + system_error_text());
  }
  reader = Descriptor(ends[0]);
  writer = Descriptor(ends[1]);
}

ForkedProcess::ForkedProcess(const std::function<void()>& body) {
  // Where this signal is ignored, a child that has ended is gone before it can be asked how.
  struct sigaction action {};
  if (sigaction(SIGCHLD, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
    std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throw ResourceError("cannot start a child process: " + system_error_text());
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    if (getppid() == parent) body();
  } catch (...) {
    std::raise(SIGKILL);  // The copy must not go on with its parent's work.
  }
  _exit(0);
}

ForkedProcess::~ForkedProcess() {
  kill(-id_, SIGKILL);  // Its group, if it has made one.
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

// The child is left unreaped, so that its id stays its own until the destructor.
bool ForkedProcess::has_ended(Ending& ending, int options) const {
  siginfo_t info{};
  while (waitid(P_PID, id_, &info, WEXITED | WNOWAIT | options) != 0 && errno == EINTR) {
  }
  if (info.si_pid != 0)
    (info.si_code == CLD_EXITED ? ending.status : ending.signal) = info.si_status;
  return info.si_pid != 0;
}

RiskyTask::RiskyTask(const std::function<Json()>& action, int cpu_seconds)
    : process_([&] { attempt_in_copy(action, cpu_seconds, pipe_.writer.get()); }) {
  pipe_.writer = Descriptor();
}

std::optional<Json> RiskyTask::result() {
  const std::string bytes = read_to_end(pipe_.reader);
  Ending ending;
  process_.has_ended(ending, 0);
  if (ending.signal == SIGKILL) throw ResourceError("a child process " + ending.text());
  if (!ending.ok()) return std::nullopt;
  Json outcome = Json::unpack(bytes);
  if (const Json* failure = outcome.find("failure")) from_json<Failure>(*failure).raise();
  return std::move(outcome["result"]);
}

}  // namespace kernelproof
