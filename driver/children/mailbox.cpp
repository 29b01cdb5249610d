#include "driver/children/mailbox.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>

#include <kernelproof/error.hpp>

namespace kernelproof {

// The message's text follows this in the file.
struct Mailbox::Board {
  using Text = std::array<char, 128>;
  std::atomic<double> progress;
  Text twin;
  Text activity;
  std::size_t message_bytes;
};

namespace {

[[noreturn]] void fail() {
  throw OutputError("cannot share memory with a child process: " + system_error_text());
}

void put(std::span<char> to, const std::string& text) {
  to[text.copy(to.data(), to.size() - 1)] = 0;
}
std::string get(std::span<const char> from) {
  return {from.data(), strnlen(from.data(), from.size())};
}

}  // namespace

Mailbox::Mailbox(const Json& request) : file_(memfd_create("kernelproof", MFD_CLOEXEC)) {
  if (!file_ || ftruncate(file_.get(), sizeof(Board)) != 0) fail();
  map();
  post(request);
}

Mailbox::Mailbox(Descriptor inherited) : file_(std::move(inherited)) { map(); }

void Mailbox::map() {
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
  if (memory == MAP_FAILED) fail();
  board_.reset(static_cast<Board*>(memory), [](Board* board) { munmap(board, sizeof(Board)); });
}

void Mailbox::post(const Json& message) {
  const std::string text = message.brief();
  board_->message_bytes = 0;
  if (pwrite(file_.get(), text.data(), text.size(), sizeof(Board)) != std::ssize(text)) fail();
  board_->message_bytes = text.size();
}

Json Mailbox::message() const {
  if (board_->message_bytes == 0) return Json::Object{};  // The child died while posting.
  std::string text(board_->message_bytes, '\0');
  if (pread(file_.get(), text.data(), text.size(), sizeof(Board)) != std::ssize(text)) fail();
  return Json::parse(text);
}

void Mailbox::set_activity(const std::string& twin, const std::string& activity) {
  put(board_->twin, twin);
  put(board_->activity, activity);
}

void Mailbox::set_progress(double fraction) { board_->progress = fraction; }
std::string Mailbox::twin() const { return get(board_->twin); }
std::string Mailbox::activity() const { return get(board_->activity); }
double Mailbox::progress() const { return board_->progress; }

}  // namespace kernelproof
