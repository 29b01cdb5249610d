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

/// `opening` is a tag's name and any attributes, and holds nothing from a user.
Html element(const std::string& opening, const Html& content);
Html as_html(const Document& document);
/// A whole file, with the style sheet of the documents and the charts.
std::string page(const Html& body);

}  // namespace kernelproof::html
