// Tables and sentences as data, which one writer each turns into text, Markdown and HTML.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace kernelproof {

enum class Style { plain, bold, soft, good, bad, warning };
enum class Align { right, left };

struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): most cells are plain text
  Cell(std::string of_text = "", Style of_style = Style::plain)
      : text(std::move(of_text)), style(of_style) {}
  Cell(const char* of_text) : text(of_text) {}
  // NOLINTEND(google-explicit-constructor)
  /// It takes the rest of its row, whose later getters are not called.
  Cell ending_row() const;

  std::string text;
  Style style = Style::plain;
  std::string anchor;  ///< On a page, a table's cell leads to the heading with the same one.
  bool ends_row = false;
};

template <class Row>
struct Column {
  std::string title;
  std::function<Cell(const Row&)> cell;
  Align align = Align::right;
  bool is_shown = true;
  std::size_t width = 0;  ///< The least, as text.
};

struct Table {
  struct Head {
    std::string title;
    Align align;
    std::size_t width;
  };
  std::vector<Head> heads;
  std::vector<std::vector<Cell>> rows;
  bool shows_titles = true;
};

template <class Rows, class Row = typename Rows::value_type>
Table table_of(const Rows& rows, const std::vector<Column<std::type_identity_t<Row>>>& columns) {
  Table table;
  for (const Column<Row>& column : columns) {
    if (column.is_shown) table.heads.push_back({column.title, column.align, column.width});
  }
  for (const Row& row : rows) {
    std::vector<Cell>& cells = table.rows.emplace_back();
    for (const Column<Row>& column : columns) {
      if (column.is_shown && cells.emplace_back(column.cell(row)).ends_row) break;
    }
  }
  return table;
}

/// Each of its functions appends a block, unless that would be empty.
struct Document {
  struct Block {
    enum Kind { heading, paragraph, remark, field, verbatim, gap, table, fold } kind;
    std::vector<Cell> cells;
    std::size_t indent = 0;
    Table content;
    std::vector<Block> folded;
  };

  Document& heading(std::vector<Cell> parts);
  Document& paragraph(const std::string& text, Style style = Style::plain);
  /// A sentence on the table above it.
  Document& remark(const std::string& text, Style style = Style::plain);
  /// A remark that the reader should not miss, given without its full stop.
  Document& note(const std::string& text);
  Document& field(const std::string& label, const Cell& text, std::size_t label_width = 8);
  /// Lines that are not broken anew.
  Document& verbatim(const std::string& lines, std::size_t indent = 0);
  /// An empty line, which only text has.
  Document& gap();
  Document& table(Table content);
  /// What a page or a comment shows only when it is opened.
  Document& fold(const std::string& title, const Document& content);
  Document& add(const Document& more);

  std::vector<Block> blocks;
};

std::string as_text(const Document& document, std::size_t width = 100, bool in_colour = false);
std::string as_markdown(const Document& document);

}  // namespace kernelproof
