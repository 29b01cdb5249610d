#include "trace/profiles/profile.hpp"

#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"
#include "trace/profiles/readers/readers.hpp"

namespace kernelproof {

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

Profile read_profile(const Path& path, const std::string& range) {
  return with_context(path.string(), [&] {
    ProfileBuilder builder(range);
    switch (const FileType type = identify(path); type.format) {
      case FileFormat::broken_json:
      case FileFormat::trace_events: read_trace_events(path, builder); break;
      case FileFormat::nsys_database: read_nsight(path, builder); break;
      case FileFormat::nsys_table: read_nsys_table(path, builder); break;
      case FileFormat::ncu_table: read_nsight_compute(path, builder); break;
      case FileFormat::rocpd: read_rocpd(path, builder); break;
      case FileFormat::rocprof_table: read_rocprof_table(path, builder); break;
      default: throw InputError(type.refusal(Content::profile));
    }
    builder.profile.file = printable(path.filename().string());
    return std::move(builder).finish();
  });
}

}  // namespace kernelproof
