#include "cli/text/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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

// In characters: each has one byte that continues no other.
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(printable(text), [](char byte) { return (byte & 0xC0) != 0x80; });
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

std::string styled(const std::string& text, Style style) {
  constexpr std::array codes = {0, 1, 32, 31, 33};
  if (style == Style::plain || !shows_colour()) return text;
  return fmt::format("\033[{}m{}\033[0m", codes.at(static_cast<std::size_t>(style)), text);
}

std::string wrapped(const std::string& text, std::size_t first_indent, std::size_t later_indent) {
  const std::size_t width = columns_of(STDOUT_FILENO);
  std::string result;
  std::string line(first_indent, ' ');
  bool fresh = true;
  for (const std::string& word : split(printable(text), ' ')) {
    if (!fresh && line.size() + 1 + word.size() > width) {
      result += std::exchange(line, std::string(later_indent, ' ')) + "\n";
      fresh = true;
    }
    line += std::exchange(fresh, false) ? word : " " + word;
  }
  return result + line + "\n";
}

std::string note_text(const std::string& note) {
  return styled(wrapped("Note: " + note + ".", 2, 4), Style::warning);
}

std::string table_text(const Table& rows, const std::string& alignment,
                       std::vector<std::size_t> widths) {
  widths.resize(alignment.size());
  const auto padded_cells = [&](const std::vector<Cell>& row) {
    return row.size() < widths.size() ? row.size() - 1 : row.size();
  };
  for (const std::vector<Cell>& row : rows) {
    for (std::size_t i = 0; i < padded_cells(row); ++i) {
      widths[i] = std::max(widths[i], width_of(row[i].text));
    }
  }
  std::string text;
  for (const std::vector<Cell>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = styled(printable(row[i].text), row[i].style);
      const std::string padding(i < padded_cells(row) ? widths[i] - width_of(row[i].text) : 0, ' ');
      text += "  " + (alignment[i] == 'r' ? padding + cell : cell + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += "\n";
  }
  return text;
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
