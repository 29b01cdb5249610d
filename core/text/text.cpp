#include "core/text/text.hpp"

#include <kernelproof/error.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace kernelproof {
namespace {

// The length of the well-formed, printable UTF-8 character that starts `text`; else 0.
std::size_t character_bytes(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= 0x20 && byte(0) != 0x7F ? 1 : 0;
  const std::size_t length = byte(0) >= 0xF0 ? 4 : byte(0) >= 0xE0 ? 3 : 2;
  if (byte(0) < 0xC0 || byte(0) > 0xF4 || text.size() < length) return 0;
  std::uint32_t code = byte(0) & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
    code = (code << 6) | (byte(i) & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 5> lowest = {0, 0, 0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= lowest.at(length) && code <= 0x10FFFF && !surrogate ? length : 0;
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

std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

// A high surrogate was appended as three bytes; with the low one it becomes one character.
void append_code_unit(std::string& text, unsigned unit) {
  const auto byte = [&](int back) { return static_cast<unsigned char>(text[text.size() - back]); };
  if (unit >> 10 == 0x37 && text.size() >= 3 && byte(3) == 0xED && byte(2) >> 4 == 0xA) {
    unit = 0x10000 + ((byte(2) & 0xFU) << 16 | (byte(1) & 0x3FU) << 10 | (unit & 0x3FF));
    text.resize(text.size() - 3);
  }
  const int tail = unit < 0x80 ? 0 : unit < 0x800 ? 1 : unit < 0x10000 ? 2 : 3;
  text += static_cast<char>(tail == 0 ? unit : 0xFF80U >> tail | unit >> 6 * tail);
  for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | (unit >> 6 * i & 0x3F));
}

std::string_view without_byte_order_mark(std::string_view text, std::string& converted) {
  if (text.starts_with("\xEF\xBB\xBF")) return text.substr(3);
  const bool big_endian = text.starts_with("\xFE\xFF");
  if (!big_endian && !text.starts_with("\xFF\xFE")) return text;
  if (text.size() % 2 != 0) throw InputError("its UTF-16 text is truncated");
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  for (std::size_t i = 2; i < text.size(); i += 2) {
    append_code_unit(converted,
                     big_endian ? byte(i) << 8 | byte(i + 1) : byte(i + 1) << 8 | byte(i));
  }
  return converted;
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

std::string bytes_text(double bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units.at(unit));
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = character_bytes(text);
    result += length > 0 ? text.substr(0, length) : "_";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

bool is_plain_name(std::string_view name) {
  const auto allowed = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c) != 0) || c == '_' || c == '-' || c == '.';
  };
  return !name.empty() && name.size() <= 100 && name[0] != '.' && name[0] != '-' &&
         std::ranges::all_of(name, allowed);
}

}  // namespace kernelproof
