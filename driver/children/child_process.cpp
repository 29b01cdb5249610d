#include "driver/children/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "bench/devices/cpu/topology.hpp"
#include "core/system/subprocess.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr const char* mailbox_variable = "KERNELPROOF_MAILBOX";

// The same arguments, since a user's main may choose its workloads by them.
std::vector<std::string> own_arguments() {
  const Descriptor file(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
  std::vector<std::string> arguments = split(read_to_end(file), '\0');
  arguments.pop_back();
  return arguments;
}

// Without the variables that would change the workers' number, places or waiting, or the rounds.
std::vector<std::string> child_environment(int mailbox) {
  std::vector<std::string> variables = own_environment();
  std::erase_if(variables, [](const std::string& text) {
    const auto has_prefix = [&](const char* prefix) { return text.starts_with(prefix); };
    return std::ranges::any_of(std::array{"OMP_", "GOMP_", "KMP_", "BENCHMARK_"}, has_prefix) &&
           !has_prefix("OMP_STACKSIZE=");
  });
  variables.push_back(fmt::format("{}={}", mailbox_variable, mailbox));
  return variables;
}

}  // namespace

std::string run_child(const Mailbox& mailbox, double timeout_s,
                      const std::function<void()>& on_tick) {
  undo_openmp_binding();
  const Ending ending = run_program({.words = own_arguments(),
                                     .file = "/proc/self/exe",
                                     .environment = child_environment(mailbox.descriptor()),
                                     .timeout_s = timeout_s,
                                     .apart = false,
                                     .inherited_descriptor = mailbox.descriptor(),
                                     .on_tick = on_tick});
  if (!ending.timed_out) return ending.text();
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
