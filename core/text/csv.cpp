#include "core/text/csv.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <optional>
#include <utility>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::string_view separators = ",;\t|";

using Fields = std::vector<std::string_view>;

// Any other line that begins with this sign, as "#N/A,1" does, is a row, and so an error.
bool is_comment(std::string_view line) { return line[0] == '#' && trim(line.substr(1, 1)).empty(); }

class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  /// The fields of the next line that holds any, without their quotes. False at the end.
  bool next(char separator, Fields& fields) {
    while (!rest_.empty()) {
      if (take_line(separator, fields)) return true;
    }
    return false;
  }

  /// The same for the very next line. False if it holds none.
  bool take_line(char separator, Fields& fields) {
    line_ = next_line_;
    const bool comment = is_comment(rest_);
    fields.clear();
    while (take_field(separator, comment, fields)) {
    }
    return !comment && std::ranges::any_of(fields, [](auto field) { return !trim(field).empty(); });
  }

  /// Whatever quotes it holds.
  void pass_line() {
    const std::size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
    rest_.remove_prefix(std::min(rest_.size(), end + (rest_.substr(end, 2) == "\r\n" ? 2 : 1)));
    ++next_line_;
  }

  bool is_at_end() const { return rest_.empty(); }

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

// Plain digits, or "12.0" as a column of floats has it. "1.000" and "1,000" mean 1 or 1000.
std::int64_t parse_value(std::string_view field, const CsvColumn& column, const Lines& lines) {
  std::string_view digits = trim(field);
  if (digits.ends_with(".0")) digits.remove_suffix(2);
  std::int64_t value = 0;
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const auto refuse = [&](const char* cause) {
    lines.fail(fmt::format("column {}: \"{}\" {}", column.names[0], printable(field.substr(0, 40)),
                           cause));
  };
  if (parsed.ec == std::errc::result_out_of_range) refuse("overflows 64 bits");
  if (parsed.ec != std::errc{} || parsed.ptr != digits.data() + digits.size())
    refuse("is not a whole number; write all its digits, with no separator or exponent");
  if (!column.wide && !std::in_range<std::int32_t>(value)) refuse("overflows 32 bits");
  return value;
}

struct Header {
  Lines rows;
  char separator;
  std::size_t width;
  std::vector<int> places;  // Of each column; -1 if it is absent.
  std::vector<std::string> names;

  bool is_whole(const std::vector<CsvColumn>& columns) const {
    return std::ranges::equal(columns, places, [](const CsvColumn& column, int place) {
      return !column.required || place >= 0;
    });
  }

  /// The next row, which must have a field at the place `needed`. False at the end.
  bool next_row(Fields& fields, int needed) {
    if (!rows.next(separator, fields)) return false;
    while (fields.size() > width && trim(fields.back()).empty()) fields.pop_back();
    if (fields.size() > width || needed >= std::ssize(fields))
      rows.fail(fmt::format("it has {} fields, but the header has {}", fields.size(), width));
    return true;
  }
};

Header header_of(const Fields& fields, const std::vector<CsvColumn>& columns, const Lines& lines,
                 char separator) {
  std::vector<int> places(columns.size(), -1);
  std::vector<std::string> used(columns.size());
  for (std::size_t field = 0; field < fields.size(); ++field) {
    std::string name = lower_case(trim(fields[field]));
    std::ranges::replace_if(
        name, [](char c) { return c == ' ' || c == '-'; }, '_');
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (std::ranges::count(columns[i].names, name) == 0) continue;
      if (places[i] >= 0)
        lines.fail(fmt::format("the column {} is there twice", columns[i].names[0]));
      places[i] = static_cast<int>(field);
      used[i] = name;
    }
  }
  return {lines, separator, fields.size(), std::move(places), std::move(used)};
}

// The first line that names all required columns under some separator, or else the one that names
// the most. What stands above it may be any text, such as a program's own output.
std::optional<Header> best_header(std::string_view text, const std::vector<CsvColumn>& columns) {
  std::optional<Header> best;
  std::ptrdiff_t most = 0;
  Fields fields;
  bool is_first = true;
  for (Lines start(text); !start.is_at_end() && !(best && best->is_whole(columns));
       start.pass_line()) {
    bool has_fields = true;
    for (const char separator : separators) {
      Lines lines = start;
      try {
        has_fields &= lines.take_line(separator, fields);
      } catch (const InputError&) {
        continue;
      }
      if (!has_fields) break;
      if (is_first && fields.size() == columns.size() &&
          std::ranges::all_of(fields, [](auto f) { return parse_integer(trim(f)).has_value(); })) {
        Header bare{start, separator, fields.size(), std::vector<int>(fields.size()), {}};
        std::iota(bare.places.begin(), bare.places.end(), 0);
        return bare;
      }
      Header header = header_of(fields, columns, lines, separator);
      const auto named = std::ssize(columns) - std::ranges::count(header.places, -1);
      if (named <= most) continue;
      most = named;
      best = std::move(header);
    }
    is_first = is_first && !has_fields;
  }
  return best;
}

Header find_header(std::string_view text, const std::vector<CsvColumn>& columns) {
  const std::optional<Header> best = best_header(text, columns);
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

std::vector<std::string> csv_names(std::string_view text, const std::vector<CsvColumn>& columns) {
  return find_header(utf8_text(text), columns).names;
}

std::vector<bool> read_integer_csv(
    std::string_view text, const std::vector<CsvColumn>& columns,
    const std::function<void(std::span<const std::int64_t>)>& on_row) {
  Header header = find_header(utf8_text(text), columns);
  std::vector<std::int64_t> values(columns.size());
  for (Fields fields; header.next_row(fields, std::ranges::max(header.places));) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const int place = header.places[i];
      values[i] =
          place < 0 ? columns[i].absent : parse_value(fields[place], columns[i], header.rows);
    }
    on_row(values);
  }
  std::vector<bool> present;
  for (const int place : header.places) present.push_back(place >= 0);
  return present;
}

void read_text_csv(std::string_view text, const std::vector<CsvColumn>& columns,
                   const std::function<void(const std::vector<std::string>&)>& on_row) {
  Header header = find_header(utf8_text(text), columns);
  for (Fields fields; header.next_row(fields, -1);) {
    std::vector<std::string> values;
    for (const int place : header.places) {
      std::string& value =
          values.emplace_back(place >= 0 && place < std::ssize(fields) ? trim(fields[place]) : "");
      for (std::size_t at = 0; (at = value.find("\"\"", at)) != std::string::npos;)
        value.erase(++at, 1);
    }
    try {
      on_row(values);
    } catch (const InputError& error) {
      header.rows.fail(error.what());
    }
  }
}

}  // namespace kernelproof
