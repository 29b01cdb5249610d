#include "driver/children/channel.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include <kernelproof/error.hpp>

namespace kernelproof {
namespace {

[[noreturn]] void fail_to_connect() {
  throw ResourceError("cannot connect to a child process: " + system_error_text());
}

// Repeats a send or a recv until all the bytes have passed.
template <class Byte, class Transfer>
bool transfer_all(std::span<Byte> bytes, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace

ChannelEnds::ChannelEnds() : board(memfd_create("kernelproof", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  if (!board || ftruncate(board.get(), sizeof(Board)) != 0 ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_to_connect();
  }
  parent = Descriptor(ends[0]);
  child = Descriptor(ends[1]);
}

Channel::Channel(Descriptor socket, const Descriptor& board) : socket_(std::move(socket)) {
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, board.get(), 0);
  if (memory == MAP_FAILED) fail_to_connect();
  board_.reset(static_cast<Board*>(memory), [](Board* mapped) { munmap(mapped, sizeof(Board)); });
}

// A message travels behind its length.
void Channel::send(const std::string& message) const {
  const std::size_t size = message.size();
  const std::string whole =
      std::string(reinterpret_cast<const char*>(&size), sizeof size) + message;
  transfer_all(std::span(whole), [&](const char* from, std::size_t bytes) {
    return ::send(socket_.get(), from, bytes, MSG_NOSIGNAL);
  });
}

std::optional<std::string> Channel::receive() const {
  const auto take = [&](void* into, std::size_t bytes) {
    return recv(socket_.get(), into, bytes, 0);
  };
  std::size_t size = 0;
  if (!transfer_all(std::as_writable_bytes(std::span(&size, 1)), take)) return std::nullopt;
  std::string message(size, '\0');
  if (!transfer_all(std::span(message), take)) return std::nullopt;
  return message;
}

void Channel::stop_sending() const { shutdown(socket_.get(), SHUT_WR); }

}  // namespace kernelproof
