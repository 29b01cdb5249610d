#include "cli/text/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include <kernelproof/error.hpp>

#include "core/system/clock.hpp"
#include "core/system/files.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t line_width = 100;

bool is_terminal(int descriptor) {
  const char* kind = std::getenv("TERM");
  return isatty(descriptor) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t columns_of(int descriptor) {
  winsize size{};
  const bool known = ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? std::min<std::size_t>(size.ws_col, line_width) : line_width;
}

}  // namespace

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw OutputError("cannot write to standard output: " + system_error_text());
  }
}

void print_error(const std::string& text) { std::fputs(text.c_str(), stderr); }

bool shows_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  return is_terminal(STDOUT_FILENO) && (refusal == nullptr || *refusal == 0);
}

void print(const Document& document) {
  print(as_text(document, columns_of(STDOUT_FILENO), shows_colour()));
}

ProgressBar::ProgressBar() : visible_(is_terminal(STDERR_FILENO)), start_ns_(now_ns()) {}

ProgressBar::~ProgressBar() { clear(); }

void ProgressBar::update(const std::string& label, double fraction) const {
  if (!visible_) return;
  constexpr std::size_t cells = 24;
  const auto filled = static_cast<std::size_t>(std::clamp(fraction, 0.0, 1.0) * cells);
  std::string left = "estimating";
  if (fraction > 0.005) {
    const auto seconds =
        static_cast<int>(elapsed_us(start_ns_) / 1e6 * (1 - fraction) / fraction) + 1;
    left = fmt::format("{}:{:02} left", seconds / 60, seconds % 60);
  }
  const std::string line = fmt::format("[{:<{}}] {:3.0f}%  {}  {}", std::string(filled, '#'), cells,
                                       100 * fraction, left, printable(label));
  print_error("\r" + line.substr(0, columns_of(STDERR_FILENO) - 1) + "\033[K");
}

void ProgressBar::clear() const {
  if (visible_) print_error("\r\033[K");
}

}  // namespace kernelproof
