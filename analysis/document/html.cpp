#include "analysis/document/html.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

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
#filtered td:last-child{min-width:24em}[hidden]{display:none}input{font:inherit;width:min(100%,28em);padding:5px 8px;margin:8px 0}
figure{margin:10px 0;min-width:0;font-size:13px}figcaption{margin-bottom:5px}
.scroll{overflow-x:auto}table{border-collapse:collapse;font-size:14px;margin:8px 0}
td,th{text-align:left;vertical-align:top;padding:3px 16px 3px 0;border-bottom:1px solid var(--rule)}
th{font-weight:500}.r{text-align:right}.r,th,td a,td b{white-space:nowrap}td{min-width:6em}.r,.bars{font-variant-numeric:tabular-nums}
.bars{display:grid;grid-template-columns:fit-content(38%) minmax(48px,1fr) auto;gap:3px 10px;align-items:center}
.track{position:relative;height:14px;background:var(--well)}.track *{position:absolute;top:0;bottom:0}
.track i{background:currentColor;opacity:.35}.track b{width:3px;margin-left:-1px;background:currentColor}
.track u{top:-2px;bottom:-2px;border-left:1px solid var(--ink)}
.plot{display:grid;grid-template-columns:16px 46px minmax(0,1fr);gap:0 6px;margin-top:8px}.plot svg{height:140px}
.axis{display:flex;justify-content:space-between;font-size:12px;gap:8px}
.title{font-size:12px;color:var(--soft);text-align:center;grid-column:3}.title.y{grid-column:1;writing-mode:vertical-rl;rotate:180deg;max-height:140px;overflow:hidden;white-space:nowrap}
.ticks,.area{position:relative}.ticks{font-size:12px;line-height:1.25;color:var(--soft)}.ticks span{position:absolute;white-space:pre}
.ticks.y span{right:0;translate:0 -50%}.ticks.x{height:1.4em;text-align:center}.plot .ticks.x{grid-column:3}.ticks.two{height:2.7em}
.ticks.x span{translate:-50%}.ticks.x .first{translate:0;text-align:left}.ticks.x .last{translate:-100%;text-align:right}
@media(max-width:560px){.ticks.x span:nth-child(even){display:none}}
.tips{position:absolute;inset:0;display:flex}.tips i{flex:1}.tips i:hover{background:#8884}
.tips i:hover:after{content:attr(aria-label);position:absolute;z-index:1;left:0;top:100%;padding:4px 8px;white-space:pre-wrap;font-style:normal;background:var(--paper);border:1px solid var(--soft);pointer-events:none}
svg{display:block;width:100%;height:110px;background:var(--well);fill:none}svg *{vector-effect:non-scaling-stroke}
polyline{stroke:currentColor;stroke-width:1.6;stroke-linecap:round}path{stroke:currentColor;stroke-width:6;stroke-linecap:round}path.area{stroke:none;fill:currentColor}polygon{fill:currentColor;opacity:.2}line{stroke:var(--bad)}.plot line{stroke:var(--rule)}rect{fill:currentColor;fill-opacity:.12;stroke:currentColor}
img{display:block;width:100%;image-rendering:pixelated;background:var(--well)}
.key{display:inline-block;margin-right:12px}.key i{display:inline-block;width:16px;margin:0 4px 3px 0;border-top:3px solid}
p.lead{font-weight:600}.dashed{stroke-dasharray:3 4}.key .dashed{border-top-style:dotted}
.c0{color:#2f7ed8}.c1{color:#e07b14}.c2{color:#1f9e74}.c3{color:#b55fc0}.c4{color:#c9484f}.c5{color:#8a8f98}
.c6{color:#17becf}.c7{color:#c9b400}.c8{color:#f27fb2}.c9{color:#96613c}.c10{color:#6a4fe0}.c11{color:#86c232}
)css";

constexpr std::string_view filter_script = R"js(
const box = document.querySelector("#filtered input");
box.oninput = () => {
  const words = box.value.toLowerCase().split(" ");
  for (const item of document.querySelectorAll("#filtered tr:has(td), #filtered figure")) {
    const text = (item.querySelector("figcaption") ?? item).textContent.toLowerCase();
    item.hidden = !words.every(word => text.includes(word));
  }
};
)js";

Html cell_markup(const Cell& cell, const char* tag) {
  constexpr std::array classes = {"", "lead", "soft", "good", "bad", "warn"};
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
      return element("details", element("summary", first.text) + as_html(Document{block.folded}));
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

std::string attribute(const std::string& name, const std::vector<std::string>& lines) {
  std::vector<std::string> escaped;
  escaped.reserve(lines.size());
  for (const std::string& line : lines) escaped.push_back(Html(line).markup());
  return fmt::format("{}=\"{}\"", name, fmt::join(escaped, "&#10;"));
}

std::string base64(std::string_view bytes) {
  std::string text(bytes.size() / 3 * 4 + 5, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

Html filtered(const std::string& prompt, const Html& content) {
  const Html box =
      Html::raw(fmt::format("<input type=search {} {}>", attribute("placeholder", {prompt}),
                            attribute("aria-label", {prompt})));
  return element("div id=filtered", box + content) +
         element("script", Html::raw(std::string(filter_script)));
}

Html as_html(const Cell& cell) { return cell_markup(cell, "span"); }

Html as_html(const Document& document) {
  Html all;
  for (const Document::Block& block : document.blocks) all += block_markup(block);
  return all;
}

std::string page(const Html& body, const std::string& title) {
  // The browser runs no other script than the one with this hash.
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(filter_script.data()), filter_script.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
      "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'; img-src data:; script-src 'sha256-{}'\">\n"
      "{}<style>{}</style></head>\n<body>{}</body></html>\n",
      base64(hash), element("title", title).markup(), style_sheet, body.markup());
}

}  // namespace kernelproof::html
