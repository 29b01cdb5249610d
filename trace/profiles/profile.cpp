#include "trace/profiles/profile.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_suggested_ranges = 12;

std::string first_bytes(const Path& path) {
  const InputFile file(path);
  return file.read_text(0, std::min<std::int64_t>(file.size(), 4096));
}

bool is_nsight_report(const Path& path) {
  return path.extension() == ".nsys-rep" || path.extension() == ".qdrep";
}

// A runtime call and the driver call within it share a correlation; the outer one comes first.
void link_launches(Profile& profile) {
  std::ranges::sort(profile.calls, {}, [](const ApiCall& call) {
    return std::tuple(call.correlation, call.start_ns, -call.end_ns);
  });
  for (GpuWork& item : profile.work) {
    const auto call =
        std::ranges::lower_bound(profile.calls, item.correlation, {}, &ApiCall::correlation);
    const bool found = item.correlation != no_correlation && call != profile.calls.end() &&
                       call->correlation == item.correlation;
    item.launch = found ? static_cast<std::uint32_t>(call - profile.calls.begin()) : no_call;
    item.in_graph = item.in_graph || (found && profile.is_graph_launch(*call));
  }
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

std::uint32_t ProfileBuilder::lane(std::int64_t device, std::int64_t stream) {
  const auto [entry, is_new] =
      lane_ids_.try_emplace({device, stream}, static_cast<std::uint32_t>(lane_ids_.size()));
  if (is_new) profile.lanes.push_back(entry->first);
  return entry->second;
}

Span ProfileBuilder::span(std::int64_t start_ns, std::int64_t end_ns) {
  if (end_ns < start_ns) ++backward_spans_;
  return {start_ns, std::max(start_ns, end_ns)};
}

void ProfileBuilder::add_annotation(const std::string& name, bool listed,
                                    const std::function<Span()>& read_span) {
  if (name == range_) {
    profile.ranges.push_back(read_span());
  } else if (listed && other_ranges_.size() < max_suggested_ranges) {
    other_ranges_.insert(printable(name.substr(0, 80)));
  }
}

void ProfileBuilder::restrict_to_range() {
  if (profile.ranges.empty()) {
    throw InputError(fmt::format("no range is called \"{}\"; some that it has: {}",
                                 printable(range_),
                                 list_text({other_ranges_.begin(), other_ranges_.end()})));
  }
  profile.ranges = merge_spans(std::move(profile.ranges));
  std::erase_if(profile.work,
                [&](auto& item) { return profile.range_at(profile.issued_ns(item)) < 0; });
  std::erase_if(profile.calls, [&](auto& call) { return profile.range_at(call.start_ns) < 0; });
  link_launches(profile);
}

Profile ProfileBuilder::finish() && {
  std::ranges::sort(profile.work, {},
                    [](auto& item) { return std::pair(item.start_ns, item.correlation); });
  link_launches(profile);
  if (wants_ranges()) restrict_to_range();
  if (backward_spans_ > 0) {
    profile.warnings.push_back(
        fmt::format("{} events end before they start, and count as instants", backward_spans_));
  }
  return std::move(profile);
}

bool is_profile(const Path& path) {
  const std::string start = with_context(path.string(), [&] { return first_bytes(path); });
  const std::size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".csv") return false;
  return is_nsight_report(path) || extension == ".json" || extension == ".sqlite" ||
         start.starts_with("SQLite") || start.starts_with("\x1F\x8B") ||
         (first != std::string::npos && (start[first] == '{' || start[first] == '['));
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
    const bool sqlite = first_bytes(path).starts_with("SQLite") || path.extension() == ".sqlite";
    (sqlite ? read_nsight : read_kineto)(path, builder);
    return std::move(builder).finish();
  });
}

}  // namespace kernelproof
