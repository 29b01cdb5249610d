// Which call launched each piece of work, and under which operator and annotation.
#include <algorithm>
#include <cmath>
#include <functional>

#include "trace/profiles/builder.hpp"

namespace kernelproof {
namespace {

// By thread.
std::vector<std::uint32_t> processes_of(const Profile& profile) {
  Names names;
  std::vector<std::uint32_t> processes(profile.threads.size());
  for (std::uint32_t thread = 0; thread < processes.size(); ++thread)
    processes[thread] =
        names.add(profile.threads[thread].substr(0, profile.threads[thread].rfind('/')));
  return processes;
}

// A device is the process's whose calls come before its work most often, and then most closely.
// Empty if two devices would have the same one, since the times then do not tell.
std::map<std::int64_t, std::uint32_t> owners_by_time(const Profile& profile,
                                                     const std::vector<std::uint32_t>& processes) {
  std::map<std::int64_t, std::map<std::uint32_t, std::pair<std::int64_t, double>>> fits;
  for (const GpuWork& item : profile.work) {
    if (item.correlation == no_correlation) continue;
    for (auto at =
             std::ranges::lower_bound(profile.calls, item.correlation, {}, &ApiCall::correlation);
         at != profile.calls.end() && at->correlation == item.correlation; ++at) {
      const ApiCall& call = *at;
      auto& [count, closeness] = fits[profile.lanes[item.lane].device][processes[call.thread]];
      count += call.start_ns <= item.start_ns ? 1 : 0;
      closeness -= std::abs(static_cast<double>(item.start_ns - call.start_ns));
    }
  }
  std::map<std::int64_t, std::uint32_t> owners;
  std::set<std::uint32_t> taken;
  for (const auto& [device, by_process] : fits) {
    owners[device] =
        std::ranges::max_element(by_process, {}, [](const auto& fit) { return fit.second; })->first;
    taken.insert(owners[device]);
  }
  const bool is_clear = taken.size() == owners.size() && owners.size() > 1;
  return is_clear ? owners : decltype(owners){};
}

// `group_of` maps a thread to what a scope and a launch must share.
void assign_scopes(Profile& profile, std::deque<Scope>& scopes, std::uint32_t GpuWork::*field,
                   const std::function<std::uint32_t(std::uint32_t)>& group_of) {
  if (scopes.empty()) return;
  std::vector<std::uint32_t> groups(profile.threads.size());
  for (std::uint32_t thread = 0; thread < groups.size(); ++thread)
    groups[thread] = group_of(thread);
  const auto place = [&](const auto& event) {
    return std::pair(groups[event.thread], event.start_ns);
  };
  std::vector<std::uint32_t> launched;
  for (std::uint32_t i = 0; i < profile.work.size(); ++i) {
    if (profile.work[i].launch != no_call && profile.work[i].*field == no_scope)
      launched.push_back(i);
  }
  const auto call_of = [&](std::uint32_t i) -> const ApiCall& {
    return profile.calls[profile.work[i].launch];
  };
  sort_by(launched, [&](std::uint32_t i) { return place(call_of(i)); });
  std::ranges::stable_sort(
      scopes, {}, [&](const Scope& scope) { return std::pair(place(scope), -scope.end_ns); });

  std::vector<const Scope*> open;
  auto next = scopes.begin();
  for (const std::uint32_t i : launched) {
    const ApiCall& call = call_of(i);
    const auto holds = [&](const Scope& scope) {
      return groups[scope.thread] == groups[call.thread] && scope.end_ns >= call.end_ns;
    };
    for (; next != scopes.end() && place(*next) <= place(call); ++next) {
      if (holds(*next)) open.push_back(&*next);
    }
    while (!open.empty() && !holds(*open.back())) open.pop_back();
    if (!open.empty()) profile.work[i].*field = open.back()->name;
  }
}

}  // namespace

void separate_processes(Profile& profile) {
  const std::vector<std::uint32_t> processes = processes_of(profile);
  if (std::ranges::count(processes, 0) == std::ssize(processes)) return;
  sort_by(profile.calls, &ApiCall::correlation);
  const auto collide = [&](const ApiCall& a, const ApiCall& b) {
    return a.correlation == b.correlation && a.correlation != no_correlation &&
           processes[a.thread] != processes[b.thread];
  };
  if (std::ranges::adjacent_find(profile.calls, collide) == profile.calls.end()) return;
  const auto owners = owners_by_time(profile, processes);
  const auto own_id = [](std::uint64_t correlation, std::uint64_t process) {
    return correlation == no_correlation ? correlation : correlation ^ process << 48;
  };
  for (ApiCall& call : profile.calls)
    call.correlation =
        owners.empty() ? no_correlation : own_id(call.correlation, processes[call.thread]);
  for (GpuWork& item : profile.work) {
    const auto owner = owners.find(profile.lanes[item.lane].device);
    item.correlation =
        owner != owners.end() ? own_id(item.correlation, owner->second) : no_correlation;
    profile.damage.unowned += owner == owners.end() ? 1 : 0;
  }
  if (!owners.empty())
    profile.warnings.emplace_back(
        "several processes use the same correlation ids, so each device was matched to its process "
        "by their times");
}

// A runtime call and the driver call within it share a correlation; the outer one comes first.
void link_launches(Profile& profile) {
  sort_by(profile.calls, [](const ApiCall& call) {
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

// A backward pass runs on a thread of its own, under the annotations of the thread that began it.
void attribute_work(Profile& profile, std::deque<Scope> operators, std::deque<Scope> annotations) {
  const std::vector<std::uint32_t> processes = processes_of(profile);
  assign_scopes(profile, operators, &GpuWork::operation, std::identity{});
  assign_scopes(profile, annotations, &GpuWork::annotation, std::identity{});
  assign_scopes(profile, annotations, &GpuWork::annotation,
                [&](std::uint32_t thread) { return processes[thread]; });
}

}  // namespace kernelproof
