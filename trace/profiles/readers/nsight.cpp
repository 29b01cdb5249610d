// Nsight Systems' SQLite exports. A table is there only if the profile has such events.
#include <sqlite3.h>

#include <memory>

#include <kernelproof/error.hpp>

#include "core/text/text.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {
namespace {

struct Column {
  std::string name;
  bool required = true;
};

// One row of a table. An absent column reads as NULL.
class Row {
 public:
  Row(sqlite3_stmt* statement, const std::string& table, const std::vector<Column>& columns)
      : statement_(statement), table_(table), columns_(columns) {}

  bool has(int column) const { return sqlite3_column_type(statement_, column) != SQLITE_NULL; }

  std::int64_t integer(int column) const {
    if (sqlite3_column_type(statement_, column) != SQLITE_INTEGER)
      fail(column, "is not an integer");
    return sqlite3_column_int64(statement_, column);
  }
  std::int64_t integer_or(int column, std::int64_t absent) const {
    return has(column) ? integer(column) : absent;
  }

  std::int64_t time_ns(int column) const {
    const std::int64_t value = integer(column);
    if (value > max_profile_time_ns || value < -max_profile_time_ns) fail(column, "overflows");
    return value;
  }

  std::string text(int column) const {
    const auto* value = reinterpret_cast<const char*>(sqlite3_column_text(statement_, column));
    return value != nullptr ? value : "";
  }

  std::int64_t number = 0;

 private:
  [[noreturn]] void fail(int column, const char* cause) const {
    throw InputError(
        fmt::format("table {}, row {}: {} {}", table_, number, columns_[column].name, cause));
  }

  sqlite3_stmt* statement_;
  const std::string& table_;
  const std::vector<Column>& columns_;
};

class Database {
 public:
  explicit Database(const Path& path) {
    // As immutable, it needs no lock and no journal, so a read-only folder will do.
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

  bool has(const std::string& table) const { return tables_.contains(table); }

  void read(const std::string& table, const std::vector<Column>& columns,
            const std::function<void(const Row&)>& on_row) const {
    if (!has(table)) return;
    std::set<std::string> present;
    query("PRAGMA table_info(" + table + ")", table, {},
          [&](auto& row) { present.insert(row.text(1)); });
    std::vector<std::string> selected;
    for (const Column& column : columns) {
      if (column.required && !present.contains(column.name)) {
        throw InputError(fmt::format("table {} lacks the column {}", table, column.name));
      }
      selected.push_back(present.contains(column.name) ? '"' + column.name + '"' : "NULL");
    }
    query(fmt::format("SELECT {} FROM {}", list_text(selected), table), table, columns, on_row);
  }

 private:
  void query(const std::string& sql, const std::string& table, const std::vector<Column>& columns,
             const std::function<void(const Row&)>& on_row) const {
    sqlite3_stmt* handle = nullptr;
    int status = sqlite3_prepare_v2(handle_.get(), sql.c_str(), -1, &handle, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(handle,
                                                                          &sqlite3_finalize);
    if (status != SQLITE_OK) fail("table " + table);
    Row row(handle, table, columns);
    while (++row.number, (status = sqlite3_step(handle)) == SQLITE_ROW) on_row(row);
    if (status != SQLITE_DONE) fail(fmt::format("table {}, row {}", table, row.number));
  }

  [[noreturn]] void fail(const std::string& place) const {
    throw InputError(fmt::format("{}: {}", place, printable(sqlite3_errmsg(handle_.get()))));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, &sqlite3_close};
  std::set<std::string> tables_;
};

class NsightReader {
 public:
  NsightReader(const Path& path, ProfileBuilder& builder) : database_(path), builder_(builder) {}

  void read() {
    if (!database_.has("StringIds")) {
      throw InputError("it lacks the table StringIds, so it is no export of Nsight Systems");
    }
    database_.read("StringIds", {{"id"}, {"value"}},
                   [&](auto& row) { strings_[row.integer(0)] = row.text(1); });
    database_.read("TARGET_INFO_CUDA_DEVICE", {{"pid", false}, {"cudaId", false}, {"gpuId", false}},
                   [&](const Row& row) {
                     if (row.has(0) && row.has(1) && row.has(2))
                       gpus_[{row.integer(0), row.integer(1)}] = row.integer(2);
                   });
    read_work("KERNEL", WorkKind::kernel, "kernel");
    read_work("MEMCPY", WorkKind::memcpy, "Memcpy");
    read_work("MEMSET", WorkKind::memset, "Memset");
    read_work("GRAPH_TRACE", WorkKind::whole_graph, "graph");
    read_calls("RUNTIME");
    read_calls("DRIVER");
    read_ranges();
    for (const auto& [device, processes] : unmapped_) {
      if (processes.size() < 2) continue;
      builder_.profile.warnings.push_back(
          fmt::format("{} processes each use a device {}, and the file does not say whether that "
                      "is one GPU. It is shown as one, so its idle time may be understated",
                      processes.size(), device));
    }
  }

 private:
  Span span(const Row& row) { return builder_.span(row.time_ns(0), row.time_ns(1)); }

  std::string name(const Row& row, int column, const std::string& absent) const {
    const auto found = row.has(column) ? strings_.find(row.integer(column)) : strings_.end();
    return found != strings_.end() ? found->second : absent;
  }

  // Correlation ids have 32 bits, and repeat across processes.
  std::uint64_t correlation(const Row& row) {
    if (!row.has(2)) return no_correlation;
    const auto process =
        processes_.try_emplace(row.integer_or(3, 0) >> 24, processes_.size()).first;
    return process->second << 32 | static_cast<std::uint32_t>(row.integer(2));
  }

  // A device's number is its place among those that its process can see.
  std::int64_t gpu_of(const Row& row) {
    const std::int64_t process = row.integer_or(3, 0) >> 24 & 0xFFFFFF;
    const auto found = gpus_.find({process, row.integer(4)});
    if (found != gpus_.end()) return found->second;
    unmapped_[row.integer(4)].insert(process);
    return row.integer(4);
  }

  std::uint32_t thread_of(const Row& row, int column) {
    const std::int64_t id = row.integer_or(column, 0);
    return builder_.profile.threads.add(fmt::format("{}/{}", id >> 24, id & 0xFFFFFF));
  }

  void read_work(const std::string& table, WorkKind kind, const char* usual_name) {
    constexpr int pageable = 0;
    Profile& profile = builder_.profile;
    database_.read("CUPTI_ACTIVITY_KIND_" + table,
                   {{"start"},
                    {"end"},
                    {"correlationId", false},
                    {"globalPid", false},
                    {"deviceId"},
                    {"streamId"},
                    {"demangledName", false},
                    {"shortName", false},
                    {"graphNodeId", false},
                    {"srcKind", false},
                    {"dstKind", false}},
                   [&](const Row& row) {
                     profile.work.push_back(
                         {span(row), correlation(row),
                          profile.names.add(name(row, 6, name(row, 7, usual_name))),
                          builder_.lane(gpu_of(row), row.integer(5)), no_call, kind,
                          kind == WorkKind::whole_graph || row.integer_or(8, 0) != 0,
                          row.integer_or(9, -1) == pageable || row.integer_or(10, -1) == pageable});
                     has_processes_ = has_processes_ && row.has(3);
                   });
  }

  void read_calls(const std::string& table) {
    Profile& profile = builder_.profile;
    database_.read(
        "CUPTI_ACTIVITY_KIND_" + table,
        {{"start"},
         {"end"},
         {"correlationId", false},
         {has_processes_ ? "globalTid" : "", false},
         {"nameId"},
         {"globalTid", false}},
        [&](const Row& row) {
          const std::string versioned = name(row, 4, "");  // "cudaGraphLaunch_v10000"
          profile.calls.push_back({span(row), correlation(row),
                                   profile.names.add(versioned.substr(0, versioned.find('_'))),
                                   thread_of(row, 5)});
        });
  }

  // Marks have no end.
  void read_ranges() {
    database_.read("NVTX_EVENTS",
                   {{"start"}, {"end"}, {"text", false}, {"textId", false}, {"globalTid", false}},
                   [&](const Row& row) {
                     if (row.has(1))
                       builder_.add_annotation(name(row, 3, row.text(2)), span(row),
                                               thread_of(row, 4));
                   });
  }

  Database database_;
  ProfileBuilder& builder_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::map<std::int64_t, std::uint64_t> processes_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> gpus_;
  std::map<std::int64_t, std::set<std::int64_t>> unmapped_;
  bool has_processes_ = true;  // If the work does not say which process it is from, calls must not.
};

}  // namespace

void read_nsight(const Path& path, ProfileBuilder& builder) {
  builder.profile.format = "Nsight Systems";
  NsightReader(path, builder).read();
}

}  // namespace kernelproof
