#include "analysis/document/html.hpp"

#include <array>

#include "core/text/text.hpp"

namespace kernelproof::html {
namespace {

constexpr const char* style_sheet = R"css(
:root{color-scheme:light dark;--ink:#1c2330;--soft:#5b6675;--rule:#dde2e9;--paper:#fff;--well:#f4f6f9;--good:#14793c;--bad:#c0272d;--warn:#946200}
@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--soft:#9aa5b4;--rule:#333c49;--paper:#14181f;--well:#1d232d;--good:#5cc887;--bad:#ff8085;--warn:#e5b454}}
*{box-sizing:border-box}
body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:1180px;margin:auto;padding:16px 20px 48px;overflow-wrap:anywhere}
h1{font-size:24px;line-height:1.25;margin:4px 0 8px}
h2{font-size:19px;margin:36px 0 6px;padding-top:14px;border-top:1px solid var(--rule)}
p{margin:6px 0}pre{overflow-x:auto}a{color:inherit}summary{cursor:pointer;margin:10px 0}
.soft,figcaption,th,.axis{color:var(--soft)}.good{color:var(--good)}.bad{color:var(--bad)}.warn{color:var(--warn)}
.grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,480px),1fr));gap:8px 36px}
.grid.small{grid-template-columns:repeat(auto-fill,minmax(min(100%,320px),1fr))}
figure{margin:10px 0;min-width:0;font-size:13px}figcaption{margin-bottom:5px}
.scroll{overflow-x:auto}table{border-collapse:collapse;font-size:14px;margin:8px 0}
td,th{text-align:left;vertical-align:top;padding:3px 16px 3px 0;border-bottom:1px solid var(--rule)}
th{font-weight:500}.r{text-align:right}.r,th,td a,td b{white-space:nowrap}td{min-width:6em}.r,.bars{font-variant-numeric:tabular-nums}
.bars{display:grid;grid-template-columns:fit-content(38%) minmax(48px,1fr) auto;gap:3px 10px;align-items:center}
.track{position:relative;height:14px;background:var(--well)}.track *{position:absolute;top:0;bottom:0}
.track i{background:currentColor;opacity:.35}.track b{width:3px;margin-left:-1px;background:currentColor}
.track u{top:-2px;bottom:-2px;border-left:1px solid var(--ink)}
.plot{display:grid;grid-template-columns:auto minmax(0,1fr);gap:0 6px}
.axis{display:flex;justify-content:space-between;font-size:12px;gap:8px}.axis.y{flex-direction:column;text-align:right}
svg{width:100%;height:110px;background:var(--well);fill:none}svg *{vector-effect:non-scaling-stroke}
polyline{stroke:currentColor;stroke-width:1.6;stroke-linecap:round}path{stroke:currentColor;stroke-width:6;stroke-linecap:round}path.area{stroke:none;fill:currentColor}polygon{fill:currentColor;opacity:.2}line{stroke:var(--bad)}
img{display:block;width:100%;image-rendering:pixelated;background:var(--well)}
.key{display:inline-block;margin-right:12px}.key i{display:inline-block;width:16px;margin:0 4px 3px 0;border-top:3px solid}
.dashed{stroke-dasharray:3 4}.key .dashed{border-top-style:dotted}
.c0{color:#2f7ed8}.c1{color:#e07b14}.c2{color:#1f9e74}.c3{color:#b55fc0}.c4{color:#c9484f}.c5{color:#8a8f98}
.c6{color:#17becf}.c7{color:#c9b400}.c8{color:#f27fb2}.c9{color:#96613c}.c10{color:#6a4fe0}.c11{color:#86c232}
)css";

Html cell_markup(const Cell& cell, const char* tag) {
  constexpr std::array classes = {"", "", "soft", "good", "bad", "warn"};
  if (cell.style == Style::plain) return cell.text;
  return element(
      fmt::format("{} class='{}'", tag, classes.at(static_cast<std::size_t>(cell.style))),
      cell.text);
}

Html table_markup(const Table& table) {
  Html rows;
  const auto add_row = [&](const std::string& tag, std::size_t count, const auto& content) {
    Html cells;
    for (std::size_t i = 0; i < count; ++i)
      cells += element(tag + (table.heads[i].align == Align::right ? " class=r" : ""), content(i));
    rows += element("tr", cells) + Html::raw("\n");
  };
  if (table.shows_titles)
    add_row("th", table.heads.size(), [&](std::size_t i) { return Html(table.heads[i].title); });
  for (const std::vector<Cell>& row : table.rows) {
    add_row("td", row.size(), [&](std::size_t i) {
      const Html text = cell_markup(row[i], "b");
      return row[i].anchor.empty() ? text : element("a href='#" + row[i].anchor + "'", text);
    });
  }
  return element("div class=scroll", element("table", rows));
}

Html block_markup(const Document::Block& block) {
  using Block = Document::Block;
  const Cell& first = block.cells[0];
  Html content;
  switch (block.kind) {
    case Block::heading:
      for (const Cell& part : block.cells)
        content += Html(content.markup().empty() ? "" : " ") + cell_markup(part, "span");
      return element(first.anchor.empty() ? "h2" : "h2 id=" + first.anchor, content);
    case Block::field: {
      std::string label = block.cells[1].text + ":";
      label[0] = static_cast<char>(std::toupper(label[0]));
      return element("p", element("b", label) + " " + cell_markup(first, "span"));
    }
    case Block::verbatim:
      for (const std::string& line : split(first.text, '\n')) {
        for (const std::string& piece : split(line, '\t')) content += Html(piece) + Html::raw("\t");
        content += Html::raw("\n");
      }
      return element("pre", content);
    case Block::gap: return {};
    case Block::table: return table_markup(block.content);
    case Block::fold:
      return element("details", element("summary", first.text) + as_html({block.folded}));
    default: return element("p", cell_markup(first, "span"));
  }
}

}  // namespace

Html::Html(const std::string& text) {
  for (const char letter : printable(text)) {
    const std::size_t special = std::string_view("&<>\"'").find(letter);
    constexpr std::array names = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    special == std::string_view::npos ? markup_ += letter : markup_ += names.at(special);
  }
}

Html Html::raw(std::string markup) {
  Html html;
  html.markup_ = std::move(markup);
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html element(const std::string& opening, const Html& content) {
  return Html::raw(
      fmt::format("<{}>{}</{}>", opening, content.markup(), opening.substr(0, opening.find(' '))));
}

Html as_html(const Document& document) {
  Html all;
  for (const Document::Block& block : document.blocks) all += block_markup(block);
  return all;
}

std::string page(const Html& body) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
      "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'; img-src data:\">\n"
      "<title>kernelproof report</title><style>{}</style></head>\n<body>{}</body></html>\n",
      style_sheet, body.markup());
}

}  // namespace kernelproof::html
