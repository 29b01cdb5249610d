#include "core/text/text.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {

// Digit by digit, since a double resolves only a quarter of a microsecond at today's dates.
std::optional<std::int64_t> parse_time(std::string_view text, int unit_shift) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  std::int64_t shift = unit_shift;
  if (const std::size_t e = std::min(text.find('e'), text.find('E')); e != std::string_view::npos) {
    const auto exponent = parse_integer(text.substr(e + (text.substr(e + 1, 1) == "+" ? 2 : 1)));
    if (!exponent || *exponent > 400 || *exponent < -400) return std::nullopt;
    shift += *exponent;
    text = text.substr(0, e);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  if (point == 0) return std::nullopt;
  std::int64_t whole_digits = static_cast<std::int64_t>(point) + shift;  // Of the nanoseconds.
  std::int64_t ns = 0;
  for (std::size_t i = 0; i < text.size() || whole_digits > 0; ++i) {
    if (i == point) continue;
    const int digit = i < text.size() ? text[i] - '0' : 0;
    if (digit < 0 || digit > 9) return std::nullopt;
    if (whole_digits > 0 && ns > max_profile_time_ns / 10 - 1) return std::nullopt;
    if (whole_digits > 0) ns = 10 * ns + digit;
    if (whole_digits-- == 0 && digit >= 5) ++ns;
  }
  return negative ? -ns : ns;
}

std::int64_t last_number(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  if (text.ends_with(".0")) text.remove_suffix(2);
  text = text.substr(0, text.find_last_of(digits) + 1);
  return parse_integer(text.substr(text.find_last_not_of(digits) + 1)).value_or(0);
}

}  // namespace kernelproof
