#include "analysis/document/document.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

std::string markdown_text(const std::string& plain) {
  std::string text;
  const std::string shown = printable(plain);
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const char letter = shown[i];
    const auto is_word = [&](std::size_t at) {
      return at < shown.size() && std::isalnum(static_cast<unsigned char>(shown[at])) != 0;
    };
    const bool within_word = letter == '_' && is_word(i - 1) && is_word(i + 1);
    if (letter == '<' || letter == '>' || letter == '&') {
      text += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;";
    } else if (letter == '@') {
      text += "@<!-- -->";  // Or a name could notify someone.
    } else {
      if (!within_word && std::string_view("\\`*_[]|~$").find(letter) != std::string_view::npos)
        text += '\\';
      text += letter;
    }
  }
  return text;
}

std::string markdown_cell(const Cell& cell) {
  const bool is_bold = cell.style == Style::bold || cell.style == Style::bad;
  return fmt::format("{1}{0}{1}", markdown_text(cell.text), is_bold ? "**" : "");
}

std::string markdown_table(const Table& table) {
  std::string text = "|";
  std::string rule = "|";
  for (const Table::Head& head : table.heads) {
    text += " " + markdown_text(head.title) + " |";
    rule += head.align == Align::right ? "--:|" : "---|";
  }
  text += "\n" + rule;
  for (const std::vector<Cell>& row : table.rows) {
    text += "\n|";
    for (const Cell& cell : row) text += " " + markdown_cell(cell) + " |";
  }
  return text;
}

}  // namespace

std::string as_markdown(const Document& document) {
  using Block = Document::Block;
  std::string text;
  const Block* last = nullptr;
  for (const Block& block : document.blocks) {
    if (block.kind == Block::gap) continue;
    if (last != nullptr && (last->kind != Block::remark || block.kind != Block::remark))
      text += "\n";
    last = &block;
    const std::string first = markdown_cell(block.cells[0]);
    switch (block.kind) {
      case Block::heading: text += "### " + first; break;
      case Block::remark: text += "- " + first; break;
      case Block::field: text += markdown_cell(block.cells[1]) + ": " + first; break;
      case Block::table: text += markdown_table(block.content); break;
      case Block::fold:
        text += fmt::format("<details><summary>{}</summary>\n\n{}\n</details>", first,
                            as_markdown({block.folded}));
        break;
      default: text += first;
    }
    text += "\n";
  }
  return text;
}

}  // namespace kernelproof
