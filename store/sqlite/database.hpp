// An SQLite file, open for reading. Errors are InputError, to which the caller adds its name.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/system/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace kernelproof {

/// It reads tables and no views, since a view is a program that need not end.
class Database {
 public:
  struct Column {
    std::string name;
    bool required = true;  ///< If not, an absent one reads as NULL.
  };

  class Row {
   public:
    bool has(int column) const;
    std::int64_t integer(int column, std::int64_t largest = INT64_MAX) const;
    std::int64_t integer_or(int column, std::int64_t absent) const {
      return has(column) ? integer(column) : absent;
    }
    /// Empty for NULL.
    std::string text(int column) const;
    [[noreturn]] void fail(int column, const char* cause) const;

   private:
    friend class Database;
    Row(sqlite3_stmt* statement, const std::string& table, const std::vector<Column>& columns)
        : statement_(statement), table_(table), columns_(columns) {}

    sqlite3_stmt* statement_;
    const std::string& table_;
    const std::vector<Column>& columns_;
    std::int64_t number_ = 0;
  };
  using OnRow = std::function<void(const Row&)>;

  explicit Database(const Path& path);

  std::vector<std::string> tables_starting(const std::string& prefix) const;
  /// An absent table has no rows.
  void read(const std::string& table, const std::vector<Column>& columns,
            const OnRow& on_row) const;

 private:
  void query(const std::string& sql, const std::string& table, const std::vector<Column>& columns,
             const OnRow& on_row) const;
  [[noreturn]] void fail(const std::string& place) const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::set<std::string> tables_;
};

}  // namespace kernelproof
