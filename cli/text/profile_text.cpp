#include "cli/text/profile_text.hpp"

#include "cli/text/terminal.hpp"

namespace kernelproof {

std::string sections_text(const std::vector<Section>& sections) {
  std::string text;
  for (const Section& section : sections) {
    const std::size_t indent = section.title.empty() ? 0 : 2;
    if (indent > 0) text += (text.empty() ? "" : "\n") + styled(section.title, Style::bold) + "\n";
    Table rows;
    for (const std::vector<std::string>& given : section.rows) {
      std::vector<Cell>& row = rows.emplace_back();
      for (const std::string& cell : given) row.push_back({cell});
    }
    text += table_text(rows, section.alignment);
    for (const std::string& sentence : section.sentences)
      text += wrapped(sentence, indent, 2 * indent);
    for (const std::string& warning : section.warnings) text += note_text(warning);
  }
  return text;
}

}  // namespace kernelproof
