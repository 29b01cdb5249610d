#include "core/text/text.hpp"

#include <openssl/asn1.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include <kernelproof/error.hpp>

namespace kernelproof {
namespace {

std::string without_controls(std::string_view text, std::string_view kept) {
  std::string result;
  while (!text.empty()) {
    unsigned long code = 0;
    const int bytes = UTF8_getc(reinterpret_cast<const unsigned char*>(text.data()),
                                static_cast<int>(std::min<std::size_t>(text.size(), 4)), &code);
    const bool control =
        bytes < 1 || code < 0x20 || (code >= 0x7F && code < 0xA0) || code > 0x10FFFF;
    const bool shown = !control || kept.find(text[0]) != std::string_view::npos;
    const std::size_t length = shown ? bytes : 1;
    result += shown ? text.substr(0, length) : "_";
    text.remove_prefix(length);
  }
  return result;
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= 0x20 && c < 0x7F; });
}

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  Number value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t at = text.find(separator); at != std::string_view::npos;
       at = text.find(separator)) {
    parts.emplace_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string list_text(const std::vector<std::string>& items) {
  return items.empty() ? "none" : fmt::format("{}", fmt::join(items, ", "));
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::string_view utf8_text(std::string_view contents) {
  if (contents.find('\0') != std::string_view::npos)
    throw InputError("it holds zero bytes, so it is not UTF-8 text; save it as UTF-8");
  return contents.substr(contents.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  return parse_whole<std::int64_t>(text);
}

std::optional<double> parse_number(std::string_view text) { return parse_whole<double>(text); }

// Each piece between stars is taken at its first place, and the last one at the end.
std::optional<std::vector<std::string>> match_pattern(std::string_view pattern,
                                                      std::string_view name) {
  const std::vector<std::string> pieces = split(pattern, '*');
  if (!name.starts_with(pieces[0])) return std::nullopt;
  name.remove_prefix(pieces[0].size());
  std::vector<std::string> captures;
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    const std::size_t at = i + 1 < pieces.size() ? name.find(pieces[i]) : name.rfind(pieces[i]);
    if (at == std::string_view::npos) return std::nullopt;
    captures.emplace_back(name.substr(0, at));
    name.remove_prefix(at + pieces[i].size());
  }
  return name.empty() ? std::optional(captures) : std::nullopt;
}

std::string exact_regex(std::string_view text) {
  std::string regex = "^";
  for (const char c : text) {
    if (std::string_view(".^$*+?()[{|\\").find(c) != std::string_view::npos) regex += '\\';
    regex += c;
  }
  return regex + "$";
}

std::string short_list_text(const std::vector<std::string>& items) {
  constexpr std::size_t most = 40;
  if (items.size() <= most) return list_text(items);
  return fmt::format("{} and {} more", list_text({items.begin(), items.begin() + most}),
                     items.size() - most);
}

std::string bytes_text(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units.at(unit));
}

std::string printable(std::string_view text) {
  return is_plain_ascii(text) ? std::string(text) : without_controls(text, "");
}

std::string printable_lines(std::string_view text) { return without_controls(text, "\t\n"); }

bool is_plain_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || c == '_' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= 100 && name[0] != '.' && name[0] != '-' &&
         std::ranges::all_of(name, allowed);
}

}  // namespace kernelproof
