#include "analysis/document/document.hpp"

namespace kernelproof {
namespace {

Document& append(Document& document, bool has_content, Document::Block block) {
  if (has_content) document.blocks.push_back(std::move(block));
  return document;
}

}  // namespace

Cell Cell::ending_row() const {
  Cell cell = *this;
  cell.ends_row = true;
  return cell;
}

Document& Document::heading(std::vector<Cell> parts) {
  std::erase_if(parts, [](const Cell& part) { return part.text.empty(); });
  return append(*this, !parts.empty(), {Block::heading, parts});
}
Document& Document::paragraph(const std::string& text, Style style) {
  return append(*this, !text.empty(), {Block::paragraph, {{text, style}}});
}
Document& Document::remark(const std::string& text, Style style) {
  return append(*this, !text.empty(), {Block::remark, {{text, style}}, 2});
}
Document& Document::note(const std::string& text) {
  return remark(text.empty() ? "" : "Note: " + text + ".", Style::warning);
}
Document& Document::field(const std::string& label, const Cell& text, std::size_t label_width) {
  return append(*this, !text.text.empty(), {Block::field, {text, label}, label_width});
}
Document& Document::verbatim(const std::string& lines, std::size_t indent) {
  return append(*this, !lines.empty(), {Block::verbatim, {lines}, indent});
}
Document& Document::gap() { return append(*this, true, {Block::gap, {Cell()}}); }
Document& Document::table(Table content) {
  const bool has_rows = !content.rows.empty();
  return append(*this, has_rows, {Block::table, {Cell()}, 0, std::move(content)});
}
Document& Document::fold(const std::string& title, const Document& content) {
  return append(*this, !content.blocks.empty(), {Block::fold, {title}, 0, {}, content.blocks});
}
Document& Document::add(const Document& more) {
  blocks.insert(blocks.end(), more.blocks.begin(), more.blocks.end());
  return *this;
}

}  // namespace kernelproof
