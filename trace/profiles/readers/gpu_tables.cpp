// The CSV of `nsys stats -r cuda_gpu_trace`, and rocprofv3's kernel trace. Neither has the calls.
#include <array>

#include <kernelproof/error.hpp>

#include "core/text/csv.hpp"
#include "core/text/text.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {
namespace {

// A spreadsheet's "1.2E+15" has lost the digits that matter, and "8.000" ns may be eight thousand.
bool has_all_digits(const std::string& text, int unit_shift) {
  const std::size_t end = std::min(text.find_first_of("eE"), text.size());
  const auto decimals = static_cast<std::int64_t>(end - std::min(text.find('.'), end - 1) - 1);
  if (end == text.size()) return unit_shift > 0 || decimals < 3;
  return decimals >= parse_integer(text.substr(text.find_first_not_of("eE+-", end)));
}

std::int64_t cell_time(const std::string& text, const char* column, int unit_shift) {
  const auto time_ns = parse_time(text, unit_shift);
  if (time_ns && has_all_digits(text, unit_shift)) return *time_ns;
  throw InputError(fmt::format("{} is \"{}\"; write a number with all its digits and no separators",
                               column, printable(text)));
}

// nsys writes "NVIDIA A100 (1)", and rocprofv3 "1" or "Agent 1".
LaneName table_device(const std::string& text) {
  const auto number = text.ends_with(')') ? number_between(" (", text, ")") : std::nullopt;
  return number ? LaneName(number, text) : lane_name(text, "Agent ");
}

void add_row(ProfileBuilder& builder, Span span, const std::string& name, const std::string& device,
             const std::string& stream, WorkKind kind) {
  if (name.empty() || device.empty() || stream.empty())
    throw InputError("it lacks a name, a device or a stream");
  builder.profile.work.push_back({span, no_correlation, builder.profile.names.add(name),
                                  builder.lane(table_device(device), lane_name(stream)), no_call,
                                  kind});
}

}  // namespace

void read_rocprof_table(const Path& path, ProfileBuilder& builder) {
  builder.profile.format = "rocprofv3";
  read_text_csv(read_text_file(path, max_table_bytes),
                {{{"start_timestamp"}},
                 {{"end_timestamp"}},
                 {{"kernel_name"}},
                 {{"agent_id"}},
                 {{"queue_id"}}},
                [&](const std::vector<std::string>& row) {
                  const Span span = builder.span(cell_time(row[0], "Start_Timestamp", 0),
                                                 cell_time(row[1], "End_Timestamp", 0));
                  add_row(builder, span, row[2], row[3], row[4], WorkKind::kernel);
                });
}

void read_nsys_table(const Path& path, ProfileBuilder& builder) {
  builder.profile.format = "Nsight Systems";
  constexpr std::array<std::pair<const char*, int>, 7> units = {
      {{"ns", 0}, {"nsec", 0}, {"us", 3}, {"\u00b5s", 3}, {"\u03bcs", 3}, {"ms", 6}, {"s", 9}}};
  std::vector<CsvColumn> columns = {{}, {}, {{"name"}}, {{"device"}}, {{"strm"}}};
  std::map<std::string, int> shifts;
  for (const auto& [unit, shift] : units) {
    shifts[columns[0].names.emplace_back(fmt::format("start_({})", unit))] = shift;
    shifts[columns[1].names.emplace_back(fmt::format("duration_({})", unit))] = shift;
  }
  const std::string text = read_text_file(path, max_table_bytes);
  const std::vector<std::string> names = csv_names(text, columns);
  if (names.empty()) throw InputError("it has no header");
  const int start_shift = shifts[names[0]];
  const int duration_shift = shifts[names[1]];
  read_text_csv(text, columns, [&](const std::vector<std::string>& row) {
    const std::int64_t start_ns = cell_time(row[0], "Start", start_shift);
    const std::int64_t end_ns = start_ns + cell_time(row[1], "Duration", duration_shift);
    const WorkKind kind = !row[2].starts_with("[CUDA")                 ? WorkKind::kernel
                          : row[2].find("memset") != std::string::npos ? WorkKind::memset
                                                                       : WorkKind::memcpy;
    add_row(builder, builder.span(start_ns, end_ns), row[2], row[3], row[4], kind);
  });
}

}  // namespace kernelproof
