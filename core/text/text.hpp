// Small helpers for reading and writing text.
#pragma once

#include <fmt/format.h>
#if FMT_VERSION >= 110000
#include <fmt/ranges.h>
#endif

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelproof {

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
/// "a, b, c", or "none".
std::string list_text(const std::vector<std::string>& items);
/// "1 round", "2 rounds".
std::string count_of(std::int64_t count, std::string_view noun);
/// Pointers into `words` and a final null, as an argv.
std::vector<char*> c_strings(std::vector<std::string>& words);

/// A text file's contents without a byte order mark. Throws InputError if they hold a zero byte.
std::string_view utf8_text(std::string_view contents);

/// The whole text as a decimal number, if it is one that fits.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

/// What each `*` of the pattern stands for, if it matches the whole name.
std::optional<std::vector<std::string>> match_pattern(std::string_view pattern,
                                                      std::string_view name);
/// A POSIX extended regular expression for exactly this text.
std::string exact_regex(std::string_view text);
/// The first of many items, and how many are left.
std::string short_list_text(const std::vector<std::string>& items);

/// "1.5 GiB".
std::string bytes_text(double bytes);
inline std::string bytes_text(std::size_t bytes) { return bytes_text(static_cast<double>(bytes)); }
inline std::string bytes_text(std::int64_t bytes) { return bytes_text(static_cast<double>(bytes)); }

/// Replaces control characters and bytes that are not UTF-8 with `_`.
std::string printable(std::string_view text);
/// The same for text that keeps its tabs and line ends.
std::string printable_lines(std::string_view text);

/// Fit to name a file, an HDF5 group and a table's row: up to 100 letters, digits, `_`, `-` and
/// `.`, the first of them not `.` or `-`.
bool is_plain_name(std::string_view name);
inline constexpr std::string_view plain_name_rule =
    "use up to 100 letters, digits, '_', '-' and '.', and start with neither '-' nor '.'";

}  // namespace kernelproof
