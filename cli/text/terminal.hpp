// Printing, and the progress bar. Colour and the bar appear only on a terminal.
#pragma once

#include <cstdint>
#include <string>

#include "analysis/document/document.hpp"

namespace kernelproof {

/// To standard output. Throws OutputError.
void print(const std::string& text);
void print(const Document& document);
void print_error(const std::string& text);
/// Whether standard output does. NO_COLOR turns colour off.
bool shows_colour();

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
