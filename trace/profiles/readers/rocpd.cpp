// rocprofv3's database, in version 3 of the rocpd schema. Each process has its own tables, whose
// names end in its UUID, and a merged file holds those of several.
#include <kernelproof/error.hpp>

#include "core/context.hpp"
#include "core/text/json.hpp"
#include "core/text/text.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {
namespace {

class RocpdProcess {
 public:
  using Row = Database::Row;

  RocpdProcess(const Database& database, std::string uuid, std::uint64_t number,
               ProfileBuilder& builder)
      : database_(database), uuid_(std::move(uuid)), number_(number), builder_(builder) {}

  void read() {
    table("metadata", {{"tag"}, {"value"}}, [](const Row& row) {
      if (row.text(0) != "schema_version" || split(row.text(1), '.')[0] == "3") return;
      throw InputError(
          fmt::format("it has version {} of the rocpd schema, and only 3 is read; convert it with "
                      "`rocpd convert --output-format csv`, and name the *_kernel_trace.csv",
                      printable(row.text(1))));
    });
    read_names();
    read_regions();
    read_kernels();
    read_copies();
  }

 private:
  struct Gpu {
    LaneName lane;
    std::string model;
  };
  struct Event {
    std::int64_t category = 0;
    std::int64_t stack = 0;  // What the profiler's other formats call the correlation id.
    std::int64_t parent = 0;
    std::string message;
  };

  void table(const std::string& name, const std::vector<Database::Column>& columns,
             const Database::OnRow& on_row) const {
    database_.read("rocpd_" + name + uuid_, columns, on_row);
  }

  template <class Value>
  static const Value& look_up(const std::unordered_map<std::int64_t, Value>& all, const Row& row,
                              int column) {
    const auto found = all.find(row.integer(column));
    if (found == all.end()) row.fail(column, "names a row that the file lacks");
    return found->second;
  }

  void read_names() {
    table("string", {{"id"}, {"string"}},
          [&](const Row& row) { strings_[row.integer(0)] = row.text(1); });
    table("info_kernel_symbol", {{"id"}, {"display_name"}, {"kernel_name"}}, [&](const Row& row) {
      symbols_[row.integer(0)] = row.text(row.text(1).empty() ? 2 : 1);
    });
    table("info_agent",
          {{"id"}, {"type"}, {"type_index"}, {"nid"}, {"product_name", false}, {"name", false}},
          [&](const Row& row) {
            std::optional<Gpu>& gpu = agents_[row.integer(0)];
            if (row.text(1) != "GPU") return;
            gpu = {{row.integer(2), fmt::format("GPU {} of node {}", row.text(2), row.text(3))},
                   row.text(row.text(4).empty() ? 5 : 4)};
          });
    table("event", {{"id"}, {"category_id"}, {"stack_id"}, {"parent_stack_id"}, {"extdata", false}},
          [&](const Row& row) {
            Event& event = events_[row.integer(0)] = {row.integer_or(1, 0), row.integer_or(2, 0),
                                                      row.integer_or(3, 0), ""};
            if (!strings_[event.category].starts_with("MARKER") || !row.has(4)) return;
            const Json data = with_context("a marker", [&] { return Json::parse(row.text(4)); });
            if (const Json* message = data.find("message")) event.message = message->text();
          });
  }

  void read_regions() {
    Profile& profile = builder_.profile;
    table("region", {{"start"}, {"end"}, {"name_id"}, {"event_id"}, {"tid"}}, [&](const Row& row) {
      if (!row.has(3)) return;
      const Event& event = look_up(events_, row, 3);
      const std::string& category = strings_[event.category];
      const auto thread = [&] {
        return profile.threads.add(fmt::format("{}/{}", number_, row.integer(4)));
      };
      if (category.starts_with("HIP_RUNTIME")) {
        profile.calls.push_back({span_of_row(builder_, row), correlation(event.stack),
                                 profile.names.add(look_up(strings_, row, 2)), thread()});
      } else if (category.starts_with("MARKER")) {
        builder_.add_annotation(event.message.empty() ? look_up(strings_, row, 2) : event.message,
                                span_of_row(builder_, row), thread());
      } else if (category.starts_with("HSA")) {
        callers_[event.stack] = event.parent;
      }
    });
  }

  void read_kernels() {
    table("kernel_dispatch",
          {{"start"}, {"end"}, {"event_id"}, {"stream_id"}, {"kernel_id"}, {"agent_id"}},
          [&](const Row& row) {
            const std::optional<Gpu>& gpu = look_up(agents_, row, 5);
            if (!gpu) row.fail(5, "names no GPU");
            add_work(row, look_up(symbols_, row, 4), *gpu, WorkKind::kernel);
          });
  }

  // A copy is the work of the GPU that it goes to, or else of the one that it comes from.
  void read_copies() {
    table("memory_copy",
          {{"start"},
           {"end"},
           {"event_id"},
           {"stream_id"},
           {"name_id"},
           {"dst_agent_id"},
           {"src_agent_id"}},
          [&](const Row& row) {
            for (const int column : {5, 6}) {
              if (!row.has(column)) continue;
              if (const std::optional<Gpu>& gpu = look_up(agents_, row, column))
                return add_work(row, look_up(strings_, row, 4), *gpu, WorkKind::memcpy);
            }
          });
  }

  void add_work(const Row& row, const std::string& name, const Gpu& gpu, WorkKind kind) {
    Profile& profile = builder_.profile;
    std::int64_t stack = row.has(2) ? look_up(events_, row, 2).stack : 0;
    // If HSA is traced too, work carries the id of the HSA call within its launch.
    for (int depth = 0; depth < 8 && callers_.contains(stack); ++depth) stack = callers_[stack];
    profile.work.push_back({span_of_row(builder_, row), correlation(stack), profile.names.add(name),
                            builder_.lane(gpu.lane, row.integer_or(3, 0)), no_call, kind});
    if (profile.conditions.empty() && !gpu.model.empty()) profile.conditions["device"] = gpu.model;
  }

  std::uint64_t correlation(std::int64_t stack) const {
    return stack == 0 ? no_correlation : static_cast<std::uint64_t>(stack) ^ number_ << 40;
  }

  const Database& database_;
  std::string uuid_;
  std::uint64_t number_;
  ProfileBuilder& builder_;
  std::unordered_map<std::int64_t, std::string> strings_;
  std::unordered_map<std::int64_t, std::string> symbols_;
  std::unordered_map<std::int64_t, std::optional<Gpu>> agents_;
  std::unordered_map<std::int64_t, Event> events_;
  std::unordered_map<std::int64_t, std::int64_t> callers_;
};

}  // namespace

void read_rocpd(const Path& path, ProfileBuilder& builder) {
  builder.profile.format = "rocprofv3";
  const Database database(path);
  const std::string prefix = "rocpd_kernel_dispatch";
  const std::vector<std::string> tables = database.tables_starting(prefix);
  if (tables.empty()) throw InputError("this rocpd database has no table " + prefix);
  for (std::uint64_t number = 0; const std::string& table : tables)
    RocpdProcess(database, table.substr(prefix.size()), number++, builder).read();
}

}  // namespace kernelproof
