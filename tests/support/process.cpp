#include "tests/support/process.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace kernelproof::test {

Json Outcome::json() const {
  INFO(err);
  REQUIRE_FALSE(out.empty());
  return Json::parse(out);
}

std::string program_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  return read_symlink(Path("/proc/self/exe")).parent_path() / name;
}

Process::Process(Words words) {
  std::size_t program = 0;
  while (words.at(program).find('=') != std::string::npos) ++program;
  words[program] = program_path(words[program]);
  words.insert(words.begin(), "env");
  const std::vector<char*> argv = c_strings(words);
  const Descriptor out(open((streams_ / "out").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const Descriptor err(open((streams_ / "err").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  group_ = id_ = fork();
  if (id_ == 0) {
    setpgid(0, 0);
    std::signal(SIGINT, SIG_DFL);  // A shell has its background jobs ignore it.
    dup2(out.get(), STDOUT_FILENO);
    dup2(err.get(), STDERR_FILENO);
    execvp(argv[0], argv.data());
    _exit(127);
  }
  REQUIRE(id_ > 0);
}

Process::~Process() {
  kill(-group_, SIGKILL);
  if (id_ > 0) waitpid(id_, nullptr, 0);
}

Outcome Process::wait() {
  int status = 0;
  waitpid(std::exchange(id_, -1), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_text_file(streams_ / "out"), read_text_file(streams_ / "err")};
}

Outcome execute(Words words) { return Process(std::move(words)).wait(); }

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Json& at(const Json& json, std::string_view path) {
  const Json* value = &json;
  for (const std::string& key : split(path, '/')) value = &value->at(key);
  return *value;
}

}  // namespace kernelproof::test
