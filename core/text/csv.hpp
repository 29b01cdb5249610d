// Reads tables from UTF-8 CSV: with a byte order mark, any line ends, `,` `;` `|` or
// tabs, quotes, blank lines, "# " comments, any text above the header, and columns in any order and
// letter case.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernelproof {

struct CsvColumn {
  std::vector<std::string> names;  ///< Its name, and any others that mean the same.
  bool required = true;
  std::int64_t absent = 0;  ///< The value of an optional column that the file lacks.
  bool wide = false;        ///< Takes 64 bits instead of 32.
};

/// Which of each column's names the header has, or nothing. Throws as the next two do.
std::vector<std::string> csv_names(std::string_view text, const std::vector<CsvColumn>& columns);

/// Calls `on_row` with a value for each of `columns`, and returns which of them the file has. A
/// file with no header must have exactly these columns. Throws InputError with the line and the
/// column.
std::vector<bool> read_integer_csv(
    std::string_view text, const std::vector<CsvColumn>& columns,
    const std::function<void(std::span<const std::int64_t>)>& on_row);

/// The same for text. A row may end early, and what it lacks is empty. What `on_row` throws gets
/// the line's number.
void read_text_csv(std::string_view text, const std::vector<CsvColumn>& columns,
                   const std::function<void(const std::vector<std::string>&)>& on_row);

}  // namespace kernelproof
