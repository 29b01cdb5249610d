// Nsight Systems' SQLite exports. A table is there only if the profile has such events.
#include "core/text/text.hpp"
#include "store/sqlite/database.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {
namespace {

class NsightReader {
 public:
  NsightReader(const Path& path, ProfileBuilder& builder) : database_(path), builder_(builder) {}

  void read() {
    database_.read("StringIds", {{"id"}, {"value"}},
                   [&](auto& row) { strings_[row.integer(0)] = row.text(1); });
    database_.read("TARGET_INFO_CUDA_DEVICE", {{"pid", false}, {"cudaId", false}, {"gpuId", false}},
                   [&](const Database::Row& row) {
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
  Span span(const Database::Row& row) { return span_of_row(builder_, row); }

  std::string name(const Database::Row& row, int column, const std::string& absent) const {
    const auto found = row.has(column) ? strings_.find(row.integer(column)) : strings_.end();
    return found != strings_.end() ? found->second : absent;
  }

  // Correlation ids have 32 bits, and repeat across processes.
  std::uint64_t correlation(const Database::Row& row) {
    if (!row.has(2)) return no_correlation;
    const auto process =
        processes_.try_emplace(row.integer_or(3, 0) >> 24, processes_.size()).first;
    return process->second << 32 | static_cast<std::uint32_t>(row.integer(2));
  }

  // A device's number is its place among those that its process can see.
  std::int64_t gpu_of(const Database::Row& row) {
    const std::int64_t process = row.integer_or(3, 0) >> 24 & 0xFFFFFF;
    const auto found = gpus_.find({process, row.integer(4)});
    if (found != gpus_.end()) return found->second;
    unmapped_[row.integer(4)].insert(process);
    return row.integer(4);
  }

  std::uint32_t thread_of(const Database::Row& row, int column) {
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
                   [&](const Database::Row& row) {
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
        [&](const Database::Row& row) {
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
                   [&](const Database::Row& row) {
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

Span span_of_row(ProfileBuilder& builder, const Database::Row& row) {
  return builder.span(row.integer(0, max_profile_time_ns), row.integer(1, max_profile_time_ns));
}

void read_nsight(const Path& path, ProfileBuilder& builder) {
  builder.profile.format = "Nsight Systems";
  NsightReader(path, builder).read();
}

}  // namespace kernelproof
