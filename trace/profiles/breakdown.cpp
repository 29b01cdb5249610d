// Where the time goes: by activity, by step, over time, and by what launched it.
#include <algorithm>
#include <set>

#include "core/text/text.hpp"
#include "trace/profiles/communication.hpp"
#include "trace/profiles/profile_summary.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_timeline_rows = 32;
constexpr std::size_t max_shapes = 5;

class Activities {
 public:
  Activities(const Profile& profile, const std::vector<std::string>& patterns)
      : is_collective_(profile.names.size()) {
    std::vector<bool> is_seen(profile.names.size());
    unused_patterns.insert(patterns.begin(), patterns.end());
    for (const GpuWork& item : profile.work) {
      if (item.kind != WorkKind::kernel || is_seen[item.name]) continue;
      is_seen[item.name] = true;
      is_collective_[item.name] = is_communication(profile.names[item.name]);
      for (const std::string& pattern : patterns) {
        if (!fits_user_pattern(pattern, profile.names[item.name])) continue;
        is_collective_[item.name] = true;
        unused_patterns.erase(pattern);
      }
    }
  }

  std::set<std::string> unused_patterns;

  std::size_t of(const GpuWork& item) const {
    const bool is_copy = item.kind == WorkKind::memcpy || item.kind == WorkKind::memset;
    return static_cast<std::size_t>(is_copy                     ? Activity::copies
                                    : is_collective_[item.name] ? Activity::communication
                                                                : Activity::compute);
  }

 private:
  std::vector<bool> is_collective_;
};

// A union of spans that are added in the order of their starts.
class Cover {
 public:
  void add(Span span) {
    if (spans_.empty() || span.start_ns > spans_.back().end_ns) return spans_.push_back(span);
    spans_.back().end_ns = std::max(spans_.back().end_ns, span.end_ns);
  }

  double within_us(Span window = {INT64_MIN, INT64_MAX}) const {
    std::int64_t sum_ns = 0;
    for (auto span = std::ranges::upper_bound(spans_, window.start_ns, {}, &Span::end_ns);
         span != spans_.end() && span->start_ns < window.end_ns; ++span)
      sum_ns += std::min(span->end_ns, window.end_ns) - std::max(span->start_ns, window.start_ns);
    return static_cast<double>(sum_ns) / 1e3;
  }

  double shared_us(const Cover& other) const {
    double sum_us = 0;
    for (const Span span : spans_) sum_us += other.within_us(span);
    return sum_us;
  }

 private:
  std::deque<Span> spans_;
};

struct DeviceCovers {
  std::array<Cover, activity_names.size()> by_activity;
  Cover any;  // Only steps need it.
};

void add_timeline(const Profile& profile, const Activities& activities, ProfileSummary& summary) {
  if (!(summary.span_us > 0)) return;
  std::vector<Utilization> streams = summary.streams;
  std::ranges::stable_sort(streams, std::greater{}, &Utilization::busy_us);
  streams.resize(std::min(streams.size(), max_timeline_rows));
  std::map<Lane, std::vector<ByActivity>> rows;
  for (const Utilization& use : streams)
    rows[{use.device, use.stream.value_or(0)}].resize(TimelineRow::columns);
  const auto column = [&](std::int64_t time_ns) {
    return std::min(
               static_cast<double>(time_ns - profile.work[0].start_ns) / (1e3 * summary.span_us),
               1.0) *
           TimelineRow::columns;
  };
  for (const GpuWork& item : profile.work) {
    const auto row = rows.find(profile.lanes[item.lane]);
    const double from = column(item.start_ns);
    const double to = row != rows.end() ? column(item.end_ns) : 0;
    for (auto x = static_cast<std::size_t>(from); static_cast<double>(x) < to; ++x)
      row->second[x][activities.of(item)] +=
          std::min(to, static_cast<double>(x + 1)) - std::max(from, static_cast<double>(x));
  }
  for (auto& [lane, shares] : rows) summary.timeline.push_back({lane, std::move(shares)});
}

void sort_by_time(std::vector<ScopeSummary>& scopes) {
  std::ranges::stable_sort(scopes, std::greater{}, &ScopeSummary::kernel_time_us);
}

// PyTorch runs every collective under one operator, whose name tells a reader nothing.
std::string collective_name(const Profile& profile, const GpuWork& item) {
  if (item.annotation != no_scope && profile.scopes[item.annotation].starts_with("nccl:"))
    return profile.scopes[item.annotation];
  return profile.names[item.name].substr(0, profile.names[item.name].find('('));
}

std::vector<ScopeSummary> by_scope(const Profile& profile, std::uint32_t GpuWork::*field) {
  struct Total {
    std::int64_t kernels = 0;
    double time_ns = 0;
  };
  std::vector<Total> of_scope(profile.scopes.size());
  std::map<std::string, std::map<std::string, Total>> totals;
  for (const GpuWork& item : profile.work) {
    if (item.kind != WorkKind::kernel || item.*field == no_scope) continue;
    const bool is_nameless = profile.scopes[item.*field].starts_with("record_param_comms");
    Total& total = is_nameless ? totals[collective_name(profile, item)][""] : of_scope[item.*field];
    ++total.kernels;
    total.time_ns += static_cast<double>(item.end_ns - item.start_ns);
  }
  for (std::uint32_t id = 0; id < of_scope.size(); ++id) {
    if (of_scope[id].kernels == 0) continue;
    const std::vector<std::string> parts = split(profile.scopes[id], '\0');
    Total& total = totals[parts[0]][parts.size() > 1 ? parts[1] : ""];
    total = {total.kernels + of_scope[id].kernels, total.time_ns + of_scope[id].time_ns};
  }
  std::vector<ScopeSummary> scopes;
  for (const auto& [name, by_shapes] : totals) {
    ScopeSummary& scope = scopes.emplace_back(ScopeSummary{printable(name)});
    for (const auto& [shapes, total] : by_shapes) {
      scope.kernels += total.kernels;
      scope.kernel_time_us += total.time_ns;
      if (!shapes.empty())
        scope.shapes.push_back({printable(shapes), total.kernels, total.time_ns / 1e3});
    }
    scope.kernel_time_us /= 1e3;
    sort_by_time(scope.shapes);
    scope.shapes.resize(std::min(scope.shapes.size(), max_shapes));
  }
  sort_by_time(scopes);
  return scopes;
}

}  // namespace

void add_breakdown(const Profile& profile, const std::vector<std::string>& communication_patterns,
                   ProfileSummary& summary) {
  if (profile.work.empty()) return;
  const Activities activities(profile, communication_patterns);
  for (const std::string& pattern : activities.unused_patterns)
    summary.warnings.push_back(printable("--communication " + pattern + " matches no kernel"));
  std::map<std::int64_t, DeviceCovers> devices;
  for (const GpuWork& item : profile.work) {
    DeviceCovers& covers = devices[profile.lanes[item.lane].device];
    covers.by_activity.at(activities.of(item)).add(item);
    if (!profile.steps.empty()) covers.any.add(item);
  }
  for (const Step& step : profile.steps) {
    summary.steps.push_back({step.name,
                             static_cast<double>(step.start_ns - profile.work[0].start_ns) / 1e3,
                             static_cast<double>(step.end_ns - step.start_ns) / 1e3});
  }
  for (const auto& [device, covers] : devices) {
    const auto& [compute, communication, copies] = covers.by_activity;
    summary.overlapped_us += communication.shared_us(compute);
    for (std::size_t kind = 0; kind < activity_names.size(); ++kind) {
      summary.activity_us.at(kind) += covers.by_activity.at(kind).within_us();
      for (std::size_t i = 0; i < profile.steps.size(); ++i)
        summary.steps[i].activity_us.at(kind) +=
            covers.by_activity.at(kind).within_us(profile.steps[i]);
    }
    for (std::size_t i = 0; i < profile.steps.size(); ++i) {
      const double busy_us = covers.any.within_us(profile.steps[i]);
      summary.steps[i].busy_us += busy_us;
      summary.steps[i].idle_us += summary.steps[i].length_us - busy_us;
    }
  }
  add_timeline(profile, activities, summary);
  summary.operators = by_scope(profile, &GpuWork::operation);
  summary.annotations = by_scope(profile, &GpuWork::annotation);
}

}  // namespace kernelproof
