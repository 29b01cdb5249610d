#include "trace/profiles/profile.hpp"

#include "core/context.hpp"
#include "core/text/text.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {
namespace {

std::string first_bytes(const Path& path) {
  const InputFile file(path);
  return file.read_text(0, std::min<std::int64_t>(file.size(), 4096));
}

bool is_nsight_report(const Path& path) {
  return path.extension() == ".nsys-rep" || path.extension() == ".qdrep";
}

bool is_database(const Path& path, const std::string& start) {
  return start.starts_with("SQLite") || path.extension() == ".sqlite";
}

}  // namespace

std::uint32_t Names::add(const std::string& name) {
  const auto [entry, is_new] = ids_.try_emplace(name, static_cast<std::uint32_t>(names_.size()));
  if (is_new) names_.push_back(&entry->first);
  return entry->second;
}

bool Profile::is_graph_launch(const ApiCall& call) const {
  return names[call.name].find("GraphLaunch") != std::string::npos;
}

std::int64_t Profile::issued_ns(const GpuWork& item) const {
  return item.launch != no_call ? calls[item.launch].start_ns : item.start_ns;
}

std::ptrdiff_t Profile::range_at(std::int64_t time_ns) const {
  const auto found = std::ranges::upper_bound(ranges, time_ns, {}, &Span::end_ns);
  return found != ranges.end() && found->start_ns <= time_ns ? found - ranges.begin() : -1;
}

bool is_profile(const Path& path) {
  const std::string start = with_context(path.string(), [&] { return first_bytes(path); });
  const std::size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const std::string extension = lower_case(path.extension().string());
  if (is_gpu_table(start)) return true;
  if (extension == ".csv") return false;
  return is_nsight_report(path) || extension == ".json" || extension == ".sqlite" ||
         start.starts_with("SQLite") || start.starts_with("\x1F\x8B") ||
         (first != std::string::npos && (start[first] == '{' || start[first] == '['));
}

bool is_surely_profile(const Path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return false;
  const std::string start = with_context(path.string(), [&] { return first_bytes(path); });
  return is_nsight_report(path) || is_database(path, start) || is_gpu_table(start) ||
         has_trace_events(path);
}

Profile read_profile(const Path& path, const std::string& range) {
  return with_context(path.string(), [&] {
    if (is_nsight_report(path)) {
      throw InputError(
          fmt::format("only Nsight Systems reads this format; export it with "
                      "`nsys export --type sqlite '{}'`, and name the .sqlite file",
                      path.string()));
    }
    ProfileBuilder builder(range);
    const std::string start = first_bytes(path);
    (is_database(path, start) ? read_nsight
     : is_gpu_table(start)    ? read_gpu_table
                              : read_trace_events)(path, builder);
    return std::move(builder).finish();
  });
}

}  // namespace kernelproof
