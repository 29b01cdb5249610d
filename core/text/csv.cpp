#include "core/text/csv.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <regex>
#include <utility>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr int max_lines_before_header = 20;
constexpr std::string_view separators = ",;\t|";

using Fields = std::vector<std::string_view>;

// A spreadsheet's error values, such as #DIV/0! and #N/A, begin with the same sign.
bool is_comment(std::string_view line) {
  static const std::regex cell_error("#(?:N/A|[A-Z][A-Z/0]*[!?]|##+[,;\t|])");
  return line[0] == '#' && !std::regex_search(std::string(line.substr(0, 32)), cell_error,
                                              std::regex_constants::match_continuous);
}

class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  /// The fields of the next line that holds any, without their quotes. False at the end.
  bool next(char separator, Fields& fields) {
    while (!rest_.empty()) {
      line_ = next_line_;
      const bool comment = is_comment(rest_);
      fields.clear();
      while (take_field(separator, comment, fields)) {
      }
      if (!comment &&
          std::ranges::any_of(fields, [](auto field) { return !trim(field).empty(); })) {
        return true;
      }
    }
    return false;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(fmt::format("line {}: {}", line_, cause));
  }

 private:
  // Returns whether the line goes on.
  bool take_field(char separator, bool comment, Fields& fields) {
    std::size_t at = 0;
    while (at < rest_.size() && rest_[at] == ' ') ++at;
    const std::size_t first = at;
    const bool quoted = !comment && at < rest_.size() && rest_[at] == '"';
    if (quoted) at = closing_quote(at);
    const std::size_t closed = at;
    while (at < rest_.size() && rest_[at] != separator && rest_[at] != '\n' && rest_[at] != '\r')
      ++at;
    const bool whole = quoted && trim(rest_.substr(closed + 1, at - closed - 1)).empty();
    fields.push_back(whole ? rest_.substr(first + 1, closed - first - 1)
                           : rest_.substr(first, at - first));
    const bool more = at < rest_.size() && rest_[at] == separator;
    if (!more) ++next_line_;
    rest_.remove_prefix(
        std::min(rest_.size(), at + (!more && rest_.substr(at, 2) == "\r\n" ? 2 : 1)));
    return more;
  }

  std::size_t closing_quote(std::size_t at) {
    for (++at; at < rest_.size(); ++at) {
      if (rest_[at] == '\n') ++next_line_;
      if (rest_[at] != '"') continue;
      if (rest_.substr(at, 2) != "\"\"") return at;
      ++at;
    }
    fail("a quote is never closed");
  }

  std::string_view rest_;
  std::int64_t line_ = 0;
  std::int64_t next_line_ = 1;
};

// "1.234E+03", if it shows every digit and a double could hold them.
std::optional<std::int64_t> parse_scientific(const std::string& text) {
  static const std::regex scientific("\\+?(-?[0-9])[.,]?([0-9]*)[eE]\\+?0*([0-9]|1[0-4])");
  std::smatch match;
  if (!std::regex_match(text, match, scientific)) return {};
  const std::string fraction = match[2];
  const std::size_t shift = parse_integer(match[3].str()).value_or(0);
  if (fraction.size() < shift || fraction.find_first_not_of('0', shift) != std::string::npos) {
    return {};
  }
  return parse_integer(match[1].str() + fraction.substr(0, shift));
}

// The spellings of a whole number that cannot be mistaken: "12.0", "1 234" and "1,234,567", but not
// "1.234", and "1,234" only where the comma is no decimal sign.
std::optional<std::int64_t> parse_spelled(std::string_view field, char separator) {
  static const std::regex whole(
      "\\+?(-?[0-9]+)(?:[.,]00?)?|"
      "\\+?(-?[0-9]{1,3}(?:(?:(?: "
      "|'|\xC2\xA0|\xE2\x80\xAF)[0-9]{3})+|(?:,[0-9]{3}){2,}|(?:\\.[0-9]{3}){2,}))(?:[.,]00?)?|"
      "\\+?(-?[0-9]{1,3},[0-9]{3})(?:\\.00?)?");
  std::string text(trim(field).substr(0, 64));
  if (text.starts_with("\u2212")) text.replace(0, 3, "-");
  if (const auto value = parse_scientific(text)) return value;
  std::smatch match;
  if (!std::regex_match(text, match, whole) || (match[3].matched && separator != ',')) return {};
  std::string digits = match[1].str() + match[2].str() + match[3].str();
  std::erase_if(digits, [](char c) { return c != '-' && (c < '0' || c > '9'); });
  return parse_integer(digits);
}

std::int64_t parse_value(std::string_view field, const CsvColumn& column, char separator,
                         const Lines& lines) {
  std::int64_t value = 0;
  const auto parsed = std::from_chars(field.data(), field.data() + field.size(), value);
  const auto refuse = [&](const char* cause) {
    lines.fail(fmt::format("column {}: \"{}\" {}", column.names[0], printable(field.substr(0, 40)),
                           cause));
  };
  if (parsed.ec == std::errc::result_out_of_range) refuse("overflows 64 bits");
  if (parsed.ec != std::errc{} || parsed.ptr != field.data() + field.size()) {
    const auto spelled = parse_spelled(field, separator);
    if (!spelled && lower_case(field).find("e+") != std::string::npos) {
      refuse("has lost digits, as in a spreadsheet; keep the column as text there");
    }
    if (!spelled) refuse("is not a whole number");
    value = spelled.value_or(0);
  }
  if (!column.wide && !std::in_range<std::int32_t>(value)) refuse("overflows 32 bits");
  return value;
}

struct Header {
  Lines rows;
  char separator;
  std::size_t width;
  std::vector<int> places;  // Of each column; -1 if it is absent.
};

std::vector<int> find_places(const Fields& fields, const std::vector<CsvColumn>& columns,
                             const Lines& lines) {
  std::vector<int> places(columns.size(), -1);
  for (std::size_t field = 0; field < fields.size(); ++field) {
    std::string name = lower_case(trim(fields[field]));
    std::ranges::replace_if(
        name, [](char c) { return c == ' ' || c == '-'; }, '_');
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (std::ranges::count(columns[i].names, name) == 0) continue;
      if (places[i] >= 0)
        lines.fail(fmt::format("the column {} is there twice", columns[i].names[0]));
      places[i] = static_cast<int>(field);
    }
  }
  return places;
}

// The header is the early line, under any separator, that names the most columns.
Header find_header(std::string_view text, const std::vector<CsvColumn>& columns) {
  std::optional<Header> best;
  std::ptrdiff_t most = 0;
  Fields fields;
  for (const char separator : separators) {
    Lines lines(text);
    for (int i = 0; i < max_lines_before_header && lines.next(separator, fields); ++i) {
      if (i == 0 && fields.size() == columns.size() && std::ranges::all_of(fields, [](auto field) {
            return parse_integer(trim(field)).has_value();
          })) {
        Header bare{Lines(text), separator, fields.size(), {}};
        while (bare.places.size() < columns.size())
          bare.places.push_back(static_cast<int>(bare.places.size()));
        return bare;
      }
      std::vector<int> places = find_places(fields, columns, lines);
      const auto named = std::ssize(places) - std::ranges::count(places, -1);
      if (named <= most) continue;
      most = named;
      best = Header{lines, separator, fields.size(), std::move(places)};
    }
  }
  std::vector<std::string> missing;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].required && (!best || best->places[i] < 0))
      missing.push_back(columns[i].names[0]);
  }
  if (!best) throw InputError("line 1: there is no header with the columns " + list_text(missing));
  if (!missing.empty()) best->rows.fail("the header lacks the column " + list_text(missing));
  return *best;
}

}  // namespace

std::vector<bool> read_integer_csv(
    std::string_view text, const std::vector<CsvColumn>& columns,
    const std::function<void(std::span<const std::int64_t>)>& on_row) {
  std::string converted;
  Header header = find_header(without_byte_order_mark(text, converted), columns);
  std::vector<std::int64_t> values(columns.size());
  for (Fields fields; header.rows.next(header.separator, fields);) {
    while (fields.size() > header.width && trim(fields.back()).empty()) fields.pop_back();
    if (fields.size() > header.width || std::ranges::max(header.places) >= std::ssize(fields)) {
      header.rows.fail(
          fmt::format("it has {} fields, but the header has {}", fields.size(), header.width));
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const int place = header.places[i];
      values[i] = place < 0 ? columns[i].absent
                            : parse_value(fields[place], columns[i], header.separator, header.rows);
    }
    on_row(values);
  }
  std::vector<bool> present;
  for (const int place : header.places) present.push_back(place >= 0);
  return present;
}

}  // namespace kernelproof
