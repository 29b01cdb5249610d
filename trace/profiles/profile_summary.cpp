#include "trace/profiles/profile_summary.hpp"

#include <algorithm>
#include <numeric>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

double length_ns(Span span) { return static_cast<double>(span.end_ns - span.start_ns); }

// Follows one device or stream through its work, in the order of starting.
class Sweep {
 public:
  Wait add(const Profile& profile, const GpuWork& item) {
    const std::ptrdiff_t range = profile.range_at(profile.issued_ns(item));
    const bool follows = std::exchange(range_, range) == range && reached_ns_ != INT64_MIN;
    Wait wait;
    if (follows && item.start_ns > reached_ns_) {
      const double idle_ns = length_ns({reached_ns_, item.start_ns});
      const double host_ns = length_ns(
          {reached_ns_, std::clamp(launched_ns(profile, item), reached_ns_, item.start_ns)});
      idle_ns_ += idle_ns;
      host_ns_ += host_ns;
      wait = {static_cast<float>(idle_ns), static_cast<float>(host_ns)};
    }
    if (item.end_ns > reached_ns_)
      busy_ns_ += length_ns({std::max(reached_ns_, item.start_ns), item.end_ns});
    reached_ns_ = std::max(reached_ns_, item.end_ns);
    if (item.kind == WorkKind::kernel) ++kernels_;
    return wait;
  }

  Utilization result(std::int64_t device, std::optional<std::int64_t> stream) const {
    return {device, stream, kernels_, busy_ns_ / 1e3, idle_ns_ / 1e3, host_ns_ / 1e3};
  }

 private:
  // When its call returned; or began, for a copy whose call waited for it to finish.
  static std::int64_t launched_ns(const Profile& profile, const GpuWork& item) {
    if (item.launch == no_call) return INT64_MIN;
    const ApiCall& call = profile.calls[item.launch];
    return item.kind == WorkKind::memcpy && call.end_ns >= item.end_ns ? call.start_ns
                                                                       : call.end_ns;
  }

  std::int64_t reached_ns_ = INT64_MIN;
  std::ptrdiff_t range_ = -1;
  std::int64_t kernels_ = 0;
  double busy_ns_ = 0;
  double idle_ns_ = 0;
  double host_ns_ = 0;
};

std::vector<Wait> add_utilization(const Profile& profile, ProfileSummary& summary) {
  std::map<std::int64_t, Sweep> devices;
  std::map<Lane, Sweep> streams;
  std::vector<Wait> waits;
  waits.reserve(profile.work.size());
  for (const GpuWork& item : profile.work) {
    const Lane lane = profile.lanes[item.lane];
    waits.push_back(devices[lane.device].add(profile, item));
    streams[lane].add(profile, item);
  }
  for (const auto& [device, sweep] : devices) {
    summary.busy_us += summary.devices.emplace_back(sweep.result(device, std::nullopt)).busy_us;
  }
  for (const auto& [lane, sweep] : streams) {
    if (summary.streams.emplace_back(sweep.result(lane.device, lane.stream)).kernels > 0)
      ++summary.kernel_streams;
  }
  return waits;
}

void add_kernels(const Profile& profile, ProfileSummary& summary) {
  std::map<std::uint32_t, std::vector<double>> durations_ns;
  std::vector<double> delays_us;
  std::int64_t end_ns = INT64_MIN;
  double kernel_time_ns = 0;
  for (const GpuWork& item : profile.work) {
    end_ns = std::max(end_ns, item.end_ns);
    if (item.kind == WorkKind::memcpy) ++summary.memcpys;
    if (item.kind == WorkKind::memset) ++summary.memsets;
    if (item.kind != WorkKind::kernel) continue;
    ++summary.kernels;
    kernel_time_ns += durations_ns[item.name].emplace_back(length_ns(item));
    if (item.in_graph) ++summary.graph_kernels;
    if (item.launch == no_call) ++summary.kernels_without_launch;
    if (item.launch == no_call || item.in_graph) continue;
    delays_us.push_back(length_ns({profile.issued_ns(item), item.start_ns}) / 1e3);
  }
  summary.kernel_time_us = kernel_time_ns / 1e3;
  if (!profile.work.empty()) summary.span_us = length_ns({profile.work[0].start_ns, end_ns}) / 1e3;
  summary.launch_delay_us = quantiles(std::move(delays_us));
  for (auto& [name, values] : durations_ns) {
    const double total_us = std::reduce(values.begin(), values.end()) / 1e3;
    for (double& value : values) value /= 1e3;
    summary.top_kernels.push_back(
        {printable(profile.names[name]), std::ssize(values), total_us, {}});
    summary.top_kernels.back().duration_us = quantiles(std::move(values));
  }
  std::ranges::stable_sort(summary.top_kernels, std::greater{}, &KernelSummary::total_us);
  summary.top_kernels.resize(std::min(summary.top_kernels.size(), max_listed));
}

// A launch is known by its call, by its work, or by both, which then share a correlation.
void add_graphs(const Profile& profile, ProfileSummary& summary) {
  struct Launch {
    Span span{INT64_MAX, INT64_MIN};
    std::vector<std::uint32_t> kernels;
  };
  std::map<std::uint64_t, Launch> launches;
  for (const ApiCall& call : profile.calls) {
    if (!profile.is_graph_launch(call)) continue;
    if (call.correlation == no_correlation || launches.try_emplace(call.correlation).second)
      ++summary.graph_launches;
  }
  for (const GpuWork& item : profile.work) {
    if (!item.in_graph || item.correlation == no_correlation) continue;
    const auto [entry, is_new] = launches.try_emplace(item.correlation);
    if (is_new) ++summary.graph_launches;
    Launch& launch = entry->second;
    launch.span = {std::min(launch.span.start_ns, item.start_ns),
                   std::max(launch.span.end_ns, item.end_ns)};
    if (item.kind == WorkKind::kernel) launch.kernels.push_back(item.name);
  }
  // Branches may start in another order each time.
  std::map<std::vector<std::uint32_t>, std::vector<const Launch*>> by_kernels;
  for (const auto& [correlation, launch] : launches) {
    if (launch.span.end_ns == INT64_MIN) continue;
    std::vector<std::uint32_t> sorted = launch.kernels;
    std::ranges::sort(sorted);
    by_kernels[sorted].push_back(&launch);
  }
  for (const auto& [kernels, same] : by_kernels) {
    std::vector<double> spans_us;
    for (const Launch* launch : same) spans_us.push_back(length_ns(launch->span) / 1e3);
    GraphSummary graph{std::ssize(same), std::ssize(kernels), {}, quantiles(spans_us)};
    for (std::size_t i = 0; i < std::min(kernels.size(), max_first_kernels); ++i) {
      graph.first_kernels.push_back(printable(profile.names[same[0]->kernels[i]]));
    }
    summary.graphs.push_back(std::move(graph));
  }
  std::ranges::stable_sort(summary.graphs, std::greater{}, [](const GraphSummary& graph) {
    return static_cast<double>(graph.launches) * graph.span_us.median;
  });
  summary.graphs.resize(std::min(summary.graphs.size(), max_listed));
}

}  // namespace

double ProfileSummary::idle_us() const {
  return std::transform_reduce(devices.begin(), devices.end(), 0.0, std::plus{},
                               std::mem_fn(&Utilization::idle_us));
}

double ProfileSummary::host_wait_us() const {
  return std::transform_reduce(devices.begin(), devices.end(), 0.0, std::plus{},
                               std::mem_fn(&Utilization::host_wait_us));
}

ProfileSummary summarize_profile(const Profile& profile,
                                 const std::vector<std::string>& communication_patterns) {
  ProfileSummary summary;
  summary.file = profile.file;
  summary.format = profile.format;
  summary.warnings = profile.warnings;
  summary.rank = profile.rank;
  summary.damage = profile.damage;
  if (profile.work.empty()) {
    summary.warnings.emplace_back(
        profile.ranges.empty()
            ? "the profile has no GPU work; was it recorded with CUDA activity on?"
            : "no GPU work was launched in that range");
  }
  add_kernels(profile, summary);
  add_graphs(profile, summary);
  const std::vector<Wait> waits = add_utilization(profile, summary);
  if (!profile.damage.any()) summary.candidates = find_capture_candidates(profile, waits);
  add_breakdown(profile, communication_patterns, summary);
  return summary;
}

}  // namespace kernelproof
