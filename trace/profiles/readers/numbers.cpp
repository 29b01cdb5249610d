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

std::optional<std::int64_t> number_between(std::string_view before, std::string_view text,
                                           std::string_view after) {
  const std::size_t start = text.rfind(before);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + before.size());
  return parse_integer(text.substr(0, text.find(after)));
}

LaneName lane_name(std::string_view text, std::string_view word) {
  std::string_view digits = text.substr(text.starts_with(word) ? word.size() : 0);
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  if (const auto number = parse_integer(digits)) return *number;
  return {std::nullopt, text.empty() ? "(none)" : std::string(text)};
}

}  // namespace kernelproof
