#include "store/sqlite/database.hpp"

#include <sqlite3.h>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

std::string sql_name(const std::string& name) {
  return fmt::format("\"{}\"", fmt::join(split(name, '"'), "\"\""));
}

}  // namespace

bool Database::Row::has(int column) const {
  return sqlite3_column_type(statement_, column) != SQLITE_NULL;
}

std::int64_t Database::Row::integer(int column, std::int64_t largest) const {
  if (sqlite3_column_type(statement_, column) != SQLITE_INTEGER) fail(column, "is not an integer");
  const std::int64_t value = sqlite3_column_int64(statement_, column);
  if (value > largest || value < -largest) fail(column, "overflows");
  return value;
}

std::string Database::Row::text(int column) const {
  const auto* value = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
  return value != nullptr ? value : "";
}

void Database::Row::fail(int column, const char* cause) const {
  throw InputError(fmt::format("table {}, row {}: {} {}", printable(table_), number_,
                               columns_[column].name, cause));
}

Database::Database(const Path& path) : handle_(nullptr, &sqlite3_close) {
  // As immutable, it needs no lock and no journal, so a read-only folder will do.
  std::error_code error;
  if (const Path log = Path(path) += "-wal"; file_size(log, error) > 0 && !error) {
    throw InputError(
        fmt::format("some of its rows are still in {}; let its program finish, or open it once "
                    "with sqlite3",
                    log.filename().string()));
  }
  std::string uri = "file:";
  for (const unsigned char byte : path.string()) uri += fmt::format("%{:02X}", byte);
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2((uri + "?immutable=1").c_str(), &handle,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK) fail("opening it");
  query("SELECT name FROM sqlite_master WHERE type = 'table'", "sqlite_master", {},
        [&](const Row& row) { tables_.insert(row.text(0)); });
}

std::vector<std::string> Database::tables_starting(const std::string& prefix) const {
  std::vector<std::string> found;
  for (auto at = tables_.lower_bound(prefix); at != tables_.end() && at->starts_with(prefix); ++at)
    found.push_back(*at);
  return found;
}

void Database::read(const std::string& table, const std::vector<Column>& columns,
                    const OnRow& on_row) const {
  if (!tables_.contains(table)) return;
  std::set<std::string> present;
  query(fmt::format("PRAGMA table_info({})", sql_name(table)), table, {},
        [&](const Row& row) { present.insert(row.text(1)); });
  std::vector<std::string> selected;
  for (const Column& column : columns) {
    if (column.required && !present.contains(column.name))
      throw InputError(fmt::format("table {} lacks the column {}", printable(table), column.name));
    selected.push_back(present.contains(column.name) ? sql_name(column.name) : "NULL");
  }
  query(fmt::format("SELECT {} FROM {}", list_text(selected), sql_name(table)), table, columns,
        on_row);
}

void Database::query(const std::string& sql, const std::string& table,
                     const std::vector<Column>& columns, const OnRow& on_row) const {
  sqlite3_stmt* handle = nullptr;
  int status = sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &handle, nullptr);
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(handle, &sqlite3_finalize);
  if (status != SQLITE_OK) fail("table " + table);
  Row row(handle, table, columns);
  while (++row.number_, (status = sqlite3_step(handle)) == SQLITE_ROW) on_row(row);
  if (status != SQLITE_DONE) fail(fmt::format("table {}, row {}", table, row.number_));
}

void Database::fail(const std::string& place) const {
  throw InputError(printable(fmt::format("{}: {}", place, sqlite3_errmsg(handle_.get()))));
}

}  // namespace kernelproof
