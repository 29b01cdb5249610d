#include <algorithm>
#include <array>
#include <utility>

#include "analysis/document/document.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// In characters: each has one byte that continues no other.
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(printable(text), [](char byte) { return (byte & 0xC0) != 0x80; });
}

struct TextWriter {
  std::string styled(const std::string& text, Style style) const {
    constexpr std::array codes = {0, 1, 0, 32, 31, 33};
    const int code = codes.at(static_cast<std::size_t>(style));
    return in_colour && code != 0 ? fmt::format("\033[{}m{}\033[0m", code, text) : text;
  }

  // Breaks the text at spaces. `line` is how the first line begins.
  std::string wrapped(std::string line, const Cell& cell, std::size_t indent) const {
    std::string text;
    bool fresh = true;
    for (const std::string& word : split(printable(cell.text), ' ')) {
      if (!fresh && line.size() + 1 + word.size() > width) {
        text += std::exchange(line, std::string(indent, ' ')) + "\n";
        fresh = true;
      }
      line += std::exchange(fresh, false) ? word : " " + word;
    }
    return styled(text + line, cell.style) + "\n";
  }

  std::string table(const Table& table) const {
    std::vector<std::vector<Cell>> rows = table.rows;
    if (table.shows_titles) rows.emplace(rows.begin());
    std::vector<std::size_t> widths;
    for (const Table::Head& head : table.heads) {
      widths.push_back(head.width);
      if (table.shows_titles) rows[0].emplace_back(head.title);
    }
    for (const std::vector<Cell>& row : rows) {
      for (std::size_t i = 0; i < row.size() && !row[i].ends_row; ++i)
        widths[i] = std::max(widths[i], width_of(row[i].text));
    }
    std::string text;
    for (const std::vector<Cell>& row : rows) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        const std::string cell = styled(printable(row[i].text), row[i].style);
        const std::string padding(row[i].ends_row ? 0 : widths[i] - width_of(row[i].text), ' ');
        text += "  " + (table.heads[i].align == Align::right ? padding + cell : cell + padding);
      }
      text.erase(text.find_last_not_of(' ') + 1);
      text += "\n";
    }
    return text;
  }

  std::string block(const Document::Block& block) const {
    using Block = Document::Block;
    const std::string indent(block.indent, ' ');
    std::string text;
    switch (block.kind) {
      case Block::heading:
        for (const Cell& part : block.cells) {
          text += text.empty() ? styled(printable(part.text), Style::bold)
                               : "  " + styled(printable(part.text), part.style);
        }
        return text + "\n";
      case Block::field:
        return wrapped(fmt::format("{:<{}} ", printable(block.cells[1].text), block.indent - 1),
                       block.cells[0], block.indent);
      case Block::verbatim:
        for (const std::string& line : split(printable_lines(block.cells[0].text), '\n'))
          text += indent + line + "\n";
        return text;
      case Block::table: return table(block.content);
      case Block::fold: return as_text({block.folded}, width, in_colour);
      default: return wrapped(indent, block.cells[0], 2 * block.indent);
    }
  }

  std::size_t width;
  bool in_colour;
};

}  // namespace

std::string as_text(const Document& document, std::size_t width, bool in_colour) {
  std::string text;
  for (const Document::Block& block : document.blocks)
    text += TextWriter{width, in_colour}.block(block);
  return text;
}

}  // namespace kernelproof
