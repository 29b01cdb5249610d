// The child's side.
#include <fcntl.h>
#include <sys/prctl.h>

#include <cerrno>
#include <cstdlib>

#include "core/text/text.hpp"
#include "driver/children/channel.hpp"
#include "driver/steps/server.hpp"

namespace kernelproof {
namespace {

class Reporter final : public Observer {
 public:
  explicit Reporter(const Channel& channel) : channel_(channel), board_(channel.board()) {}

  void doing(const std::string& twin, const std::string& activity) override {
    put(board_.twin, twin);
    put(board_.activity, activity);
    calling(0);
  }
  // Only this process writes, so no costly atomic addition is needed just before a timed call.
  void calling(double expected_us) override {
    constexpr auto relaxed = std::memory_order_relaxed;
    board_.expected_us.store(expected_us, relaxed);
    board_.beats.store(board_.beats.load(relaxed) + 1, relaxed);
  }
  void twin_failed(const TwinRecord& twin) override {
    channel_.send(message::pack(message::Reply(message::TwinFailed{twin.name, twin.reason})));
  }

 private:
  static void put(Board::Text& to, const std::string& text) {
    to.at(text.copy(to.data(), to.size() - 1)) = 0;
  }

  const Channel& channel_;
  Board& board_;
};

Descriptor inherited(const std::string& number) {
  Descriptor file(static_cast<int>(parse_integer(number).value_or(-1)));
  fcntl(file.get(), F_SETFD, FD_CLOEXEC);
  return file;
}

void serve_requests(const Channel& channel, const std::vector<Workload>& workloads) {
  Reporter reporter(channel);
  Server server(workloads, reporter, true);
  while (const std::optional<std::string> bytes = channel.receive())
    channel.send(message::pack(server.answer(message::unpack_request(*bytes))));
}

}  // namespace

void serve_if_child(const std::vector<Workload>& workloads) {
  const char* value = std::getenv(channel_variable);
  if (value == nullptr) return;
  const std::vector<std::string> numbers = split(value, ',');
  unsetenv(channel_variable);
  prctl(PR_SET_NAME, program_invocation_short_name);  // Or `ps` would show "exe".
  serve_requests(Channel(inherited(numbers.at(0)), inherited(numbers.at(1))), workloads);
  std::exit(0);
}

}  // namespace kernelproof
