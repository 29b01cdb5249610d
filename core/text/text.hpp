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
/// Pointers into `words` and a final null, as an argv.
std::vector<char*> c_strings(std::vector<std::string>& words);

/// UTF-8 text without its byte order mark. UTF-16, as Windows saves "Unicode" text, is converted
/// into `converted`. Throws InputError if it is malformed.
std::string_view without_byte_order_mark(std::string_view text, std::string& converted);
/// Appends a UTF-16 code unit as UTF-8, joining it with a high surrogate that came just before.
void append_code_unit(std::string& text, unsigned unit);

/// The whole text as a decimal integer, if it is one that fits.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// "1.5 GiB".
std::string bytes_text(double bytes);
inline std::string bytes_text(std::size_t bytes) { return bytes_text(static_cast<double>(bytes)); }
inline std::string bytes_text(std::int64_t bytes) { return bytes_text(static_cast<double>(bytes)); }

/// Replaces control characters and bytes that are not UTF-8 with `_`.
std::string printable(std::string_view text);

/// Fit to name a file, an HDF5 group and a table's row: up to 100 letters, digits, `_`, `-` and
/// `.`, the first of them not `.` or `-`.
bool is_plain_name(std::string_view name);
inline constexpr std::string_view plain_name_rule =
    "use up to 100 letters, digits, '_', '-' and '.', and start with neither '-' nor '.'";

}  // namespace kernelproof
