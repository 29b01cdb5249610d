// Markup, and a document as markup.
#pragma once

#include <string>

#include "analysis/document/document.hpp"

namespace kernelproof::html {

/// Markup. Text becomes markup only by being escaped.
class Html {
 public:
  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): text is the usual content
  Html(const std::string& text);
  Html(const char* text) : Html(std::string(text)) {}
  // NOLINTEND(google-explicit-constructor)
  static Html raw(std::string markup);

  Html& operator+=(const Html& more);
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};
inline Html operator+(Html first, const Html& second) { return first += second; }

/// `opening` is a tag's name and any attributes, and holds a user's text only through `attribute`.
Html element(const std::string& opening, const Html& content);
/// `name="..."`, with the lines escaped.
std::string attribute(const std::string& name, const std::vector<std::string>& lines);
std::string base64(std::string_view bytes);
/// The content under a search box, which hides the rows and figures that lack any of its words.
Html filtered(const std::string& prompt, const Html& content);
Html as_html(const Cell& cell);
Html as_html(const Document& document);
/// A whole file, with the style sheet of the documents and the charts.
std::string page(const Html& body, const std::string& title = "kernelproof report");

}  // namespace kernelproof::html
