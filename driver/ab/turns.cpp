#include "driver/ab/turns.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include <kernelproof/error.hpp>

#include "core/system/clock.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

TurnTaker::TurnTaker() {
  const char* number = std::getenv(turns_variable);
  if (number == nullptr) return;
  const auto descriptor = static_cast<int>(parse_integer(number).value_or(-1));
  unsetenv(turns_variable);
  // A script between `ab` and this program may have closed it.
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size) != 0 || type != SOCK_SEQPACKET)
    return;
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  socket_ = Descriptor(descriptor);
}

void TurnTaker::say(Turn turn, const std::string& case_name) const {
  const std::string message = static_cast<char>(turn) + case_name;
  if (socket_) send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL);
}

double TurnTaker::wait_for(Turn turn, const std::string& case_name) const {
  if (!socket_) return 0;
  const std::int64_t start_ns = now_ns();
  say(turn, case_name);
  char granted = 0;
  TEMP_FAILURE_RETRY(recv(socket_.get(), &granted, 1, 0));
  return elapsed_us(start_ns) / 1e6;
}

TurnGiver::TurnGiver() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw ResourceError("cannot make a socket: " + system_error_text());
  own_ = Descriptor(ends[0]);
  other_ = Descriptor(ends[1]);
}

std::optional<TurnRequest> TurnGiver::receive() const {
  std::array<char, 1024> message{};
  const ssize_t size = TEMP_FAILURE_RETRY(recv(own_.get(), message.data(), message.size(), 0));
  if (size <= 0) return std::nullopt;
  return TurnRequest{static_cast<Turn>(message[0]), {message.data() + 1, message.data() + size}};
}

void TurnGiver::grant() const { send(own_.get(), "", 1, MSG_NOSIGNAL); }

}  // namespace kernelproof
