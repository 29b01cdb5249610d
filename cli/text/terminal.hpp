// Printing: colour, tables and the progress bar. Colour and the bar appear only on a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kernelproof {

/// To standard output. Throws OutputError.
void print(const std::string& text);
void print_error(const std::string& text);

enum class Style { plain, bold, good, bad, warning };
/// These are for standard output. NO_COLOR turns colour off.
bool shows_colour();
std::string styled(const std::string& text, Style style);

/// Breaks text at spaces into lines that fit the output's width, each ending in a newline.
std::string wrapped(const std::string& text, std::size_t first_indent, std::size_t later_indent);

/// A sentence that the reader should not miss.
std::string note_text(const std::string& note);

struct Cell {
  std::string text;
  Style style = Style::plain;
};

using Table = std::vector<std::vector<Cell>>;

/// `alignment` has an `l` or an `r` for each column. The last cell of a short row takes the rest of
/// its line, and widens no column. No column is narrower than `widths` says.
std::string table_text(const Table& rows, const std::string& alignment,
                       std::vector<std::size_t> widths = {});

/// On standard error; gone when it is destroyed.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;

  /// The time left is estimated from how fast `fraction` has grown.
  void update(const std::string& label, double fraction) const;
  void clear() const;

 private:
  bool visible_;
  std::int64_t start_ns_;
};

}  // namespace kernelproof
