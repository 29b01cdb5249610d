// The ways in which a profiler fails, as far as the profile itself shows them.
#include <algorithm>
#include <unordered_set>

#include "core/text/text.hpp"
#include "trace/profiles/builder.hpp"

namespace kernelproof {
namespace {

// A graph's nodes follow each other within microseconds.
constexpr std::int64_t longest_graph_pause_ns = 200'000;
// Some profilers round their times to microseconds.
constexpr std::int64_t rounding_ns = 1000;

// A copy or a memset of no bytes leaves no record, so only these must have one.
bool launches_work(const std::string& call) {
  const auto has = [&](const char* part) { return call.find(part) != std::string::npos; };
  return has("Launch") && !has("Host") && !has("Config") && !has("Attribute");
}

std::vector<Span> captures_of(const Profile& profile) {
  std::map<std::int64_t, bool> begins;
  for (const ApiCall& call : profile.calls) {
    const std::string& name = profile.names[call.name];
    if (name.find("BeginCapture") != std::string::npos) begins[call.start_ns] = true;
    if (name.find("EndCapture") != std::string::npos) begins[call.start_ns] = false;
  }
  std::vector<Span> captures;
  for (const auto& [time_ns, is_begin] : begins) {
    if (is_begin || captures.empty())
      captures.push_back({is_begin ? time_ns : INT64_MIN, INT64_MAX});
    if (!is_begin) captures.back().end_ns = time_ns;
  }
  return captures;
}

// When the launches without work on record were made, in order. Those into a capture run nothing.
std::vector<std::int64_t> launches_without_work(const Profile& profile) {
  std::vector<bool> has_work(profile.calls.size());
  for (const GpuWork& item : profile.work) {
    if (item.launch != no_call) has_work[item.launch] = true;
  }
  std::vector<bool> launches(profile.names.size());
  for (std::uint32_t name = 0; name < launches.size(); ++name)
    launches[name] = launches_work(profile.names[name]);
  const std::vector<Span> captures = captures_of(profile);
  std::vector<std::int64_t> times_ns;
  for (std::size_t i = 0; i < profile.calls.size(); ++i) {
    const ApiCall& call = profile.calls[i];
    const bool is_nested = i > 0 && profile.calls[i - 1].correlation == call.correlation;
    if (has_work[i] || is_nested || !launches[call.name] || call.correlation == no_correlation)
      continue;
    const auto after = std::ranges::upper_bound(captures, call.start_ns, {}, &Span::start_ns);
    if (after == captures.begin() || call.start_ns > std::prev(after)->end_ns)
      times_ns.push_back(call.start_ns);
  }
  std::ranges::sort(times_ns);
  return times_ns;
}

// A late launch may have run after the recording's end. A call does not name its stream, so it may
// be on any that has no later launch on record and was last seen that far behind. Each stream may
// also have been in the middle of one kernel. In the last hundredth, no figure would change anyway.
std::int64_t count_lost_launches(const Profile& profile) {
  struct Stream {
    std::int64_t last_launch_ns = INT64_MIN;
    std::int64_t lag_ns = 0;
    std::int64_t longest_ns = 0;
  };
  std::vector<Stream> streams(profile.lanes.size());
  Span recorded{INT64_MAX, INT64_MIN};
  std::int64_t end_ns = INT64_MIN;
  for (const GpuWork& item : profile.work) {
    end_ns = std::max(end_ns, item.end_ns);
    if (item.launch == no_call) continue;
    const std::int64_t issued_ns = profile.issued_ns(item);
    recorded = {std::min(recorded.start_ns, issued_ns), std::max(recorded.end_ns, issued_ns)};
    Stream& stream = streams[item.lane];
    stream = {std::max(stream.last_launch_ns, issued_ns),
              std::clamp<std::int64_t>(item.start_ns - issued_ns, 0, max_profile_time_ns / 4),
              std::clamp(item.end_ns - item.start_ns, stream.longest_ns, max_profile_time_ns / 4)};
  }
  if (recorded.end_ns <= recorded.start_ns) return 0;
  std::erase_if(streams, [](const Stream& stream) { return stream.last_launch_ns == INT64_MIN; });
  const auto excused_from = [&](const Stream& stream, std::int64_t running_ns) {
    return std::max(stream.last_launch_ns, end_ns - 2 * stream.lag_ns - running_ns);
  };
  recorded.end_ns = std::min(recorded.end_ns, end_ns - (end_ns / 100 - recorded.start_ns / 100));
  for (const Stream& stream : streams)
    recorded.end_ns = std::min(recorded.end_ns, excused_from(stream, 0));
  std::vector<std::int64_t> lost = launches_without_work(profile);
  std::erase_if(lost,
                [&](auto time) { return time <= recorded.start_ns || time >= recorded.end_ns; });
  std::vector<std::int64_t> running_from;
  for (const Stream& stream : streams)
    running_from.push_back(excused_from(stream, stream.longest_ns));
  std::ranges::sort(running_from, std::greater());
  for (const std::int64_t from_ns : running_from) {
    if (!lost.empty() && lost.back() > from_ns) lost.pop_back();
  }
  return std::ssize(lost);
}

std::int64_t count_hollow_graphs(const Profile& profile) {
  std::map<std::int64_t, std::int64_t> reached_ns;
  std::unordered_set<std::uint64_t> begun;
  std::unordered_set<std::uint64_t> hollow;
  for (const GpuWork& item : profile.work) {
    std::int64_t& reached =
        reached_ns.try_emplace(profile.lanes[item.lane].device, item.start_ns).first->second;
    if (item.in_graph && item.correlation != no_correlation &&
        !begun.insert(item.correlation).second) {
      // A large graph begins to run while its call is still submitting the rest.
      const std::int64_t ready_ns =
          item.launch != no_call ? std::max(reached, profile.calls[item.launch].end_ns) : reached;
      if (item.start_ns - ready_ns > longest_graph_pause_ns) hollow.insert(item.correlation);
    }
    reached = std::max(reached, item.end_ns);
  }
  return std::ssize(hollow);
}

}  // namespace

void find_damage(Profile& profile) {
  if (profile.work.empty()) return;
  Damage& damage = profile.damage;
  damage.lost_launches = count_lost_launches(profile);
  // A clock that begins with the recording may start work at 0, but one that counts years cannot.
  const bool counts_years = profile.work.back().start_ns > 1'000'000'000'000'000;
  damage.untimed = static_cast<std::int64_t>(std::erase_if(profile.work, [&](const GpuWork& item) {
    return item.start_ns == 0 &&
           (item.end_ns == 0 || counts_years || profile.issued_ns(item) > 1'000'000'000);
  }));
  damage.hollow_graphs = count_hollow_graphs(profile);
  damage.early = std::ranges::count_if(profile.work, [&](const GpuWork& item) {
    return item.start_ns + rounding_ns < profile.issued_ns(item);
  });

  const auto warn = [&](std::int64_t count, const char* one, const char* many, const char* rest) {
    if (count > 0)
      profile.warnings.push_back(fmt::format("{} {} {}", count, count == 1 ? one : many, rest));
  };
  warn(damage.untimed, "kernel or copy has", "kernels or copies have",
       profile.has_timeline ? "no time on record. Such work is left out, so idle time is overstated"
                            : "no time on record. Such work is left out");
  warn(damage.lost_launches, "launch has", "launches have",
       "no GPU work on record, so idle time is overstated");
  warn(damage.hollow_graphs, "graph launch has", "graph launches have",
       "long pauses with no GPU work on record. The profiler has probably lost their kernels, so "
       "idle time is overstated");
  warn(damage.early, "kernel or copy starts before its", "kernels or copies start before their",
       "call. The two clocks disagree, so host waits and launch delays are unreliable");
  warn(damage.unowned, "kernel or copy has", "kernels or copies have",
       "no known launch, since several processes use the same correlation ids. Host waits are "
       "unknown; a folder with a file for each rank has them");
}

}  // namespace kernelproof
