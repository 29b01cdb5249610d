// Looks for repeats in each host thread's launches, and keeps those that leave the GPU waiting.
#include <algorithm>

#include "core/text/text.hpp"
#include "trace/profiles/profile_summary.hpp"
#include "trace/profiles/repeats.hpp"

namespace kernelproof {
namespace {

// The share of a sequence's time that the GPU must spend waiting for the host.
constexpr double launch_bound_share = 0.1;

bool prevents_capture(const std::string& call) {
  const auto has = [&](const char* part) { return call.find(part) != std::string::npos; };
  if (has("Async") || has("Graph")) return false;
  return has("Synchronize") || has("StreamQuery") || has("Memcpy") || has("Malloc") ||
         has("MemAlloc") || has("HostAlloc") || has("Free");
}

class Search {
 public:
  Search(const Profile& profile, const std::vector<Wait>& waits)
      : profile_(profile), waits_(waits) {
    for (std::uint32_t i = 0; i < profile.work.size(); ++i) {
      if (profile.work[i].launch != no_call) order_.push_back(i);
    }
    sort_by(order_, [&](std::uint32_t i) { return std::pair(place_of(launch_of(i)), i); });
    std::vector<bool> prevents(profile.names.size());
    for (std::uint32_t name = 0; name < prevents.size(); ++name)
      prevents[name] = prevents_capture(profile.names[name]);
    std::uint64_t previous = no_correlation;
    for (const ApiCall& call : profile.calls) {
      const bool nested = std::exchange(previous, call.correlation) == call.correlation &&
                          previous != no_correlation;
      if (prevents[call.name] && !nested) obstacles_.push_back(&call);
    }
    std::ranges::sort(obstacles_, {}, [](const ApiCall* call) { return place_of(*call); });
  }

  std::vector<CaptureCandidate> run() const {
    std::vector<CaptureCandidate> candidates;
    for (auto rest = std::span(order_); !rest.empty();) {
      std::vector<std::uint32_t> symbols;
      for (const std::uint32_t i : rest) {
        if (launch_of(i).thread != launch_of(rest[0]).thread) break;
        symbols.push_back(profile_.work[i].in_graph ? separator_symbol : profile_.work[i].name);
      }
      for (const Repeat& repeat : find_repeats(symbols)) {
        CaptureCandidate found = measure(rest.first(symbols.size()), repeat);
        if (found.host_wait_us <= launch_bound_share * (found.busy_us + found.max_saving_us))
          continue;
        candidates.push_back(std::move(found));
      }
      rest = rest.subspan(symbols.size());
    }
    return candidates;
  }

 private:
  using Place = std::pair<std::uint32_t, std::int64_t>;
  static Place place_of(const ApiCall& call) { return {call.thread, call.start_ns}; }
  const ApiCall& launch_of(std::uint32_t work) const {
    return profile_.calls[profile_.work[work].launch];
  }

  std::span<const ApiCall* const> obstacles_between(std::uint32_t first, std::uint32_t last) const {
    const auto place = [](const ApiCall* call) { return place_of(*call); };
    return {std::ranges::lower_bound(obstacles_, place_of(launch_of(first)), {}, place),
            std::ranges::upper_bound(obstacles_, place_of(launch_of(last)), {}, place)};
  }

  // The wait before a sequence's first launch stays, since its graph must be launched too. A loop
  // over one kernel has no other waits: there the graph would hold the loop, unless that
  // synchronises.
  CaptureCandidate measure(std::span<const std::uint32_t> launches, const Repeat& repeat) const {
    CaptureCandidate found{std::ssize(repeat.starts), static_cast<std::int64_t>(repeat.length)};
    std::size_t previous_end = SIZE_MAX;
    for (const std::size_t start : repeat.starts) {
      const auto items = launches.subspan(start, repeat.length);
      const bool continues = std::exchange(previous_end, start + 1) == start &&
                             repeat.length == 1 &&
                             obstacles_between(launches[start - 1], items[0]).empty();
      for (const std::uint32_t i : items) {
        const GpuWork& item = profile_.work[i];
        found.busy_us += static_cast<double>(item.end_ns - item.start_ns) / 1e3;
        const std::string& call = profile_.names[launch_of(i).name];
        if (item.pageable && !prevents_capture(call))
          ++found.obstacles[printable(call) + " with pageable memory"];
        if (i == items[0] && !continues) continue;
        found.max_saving_us += waits_[i].idle_ns / 1e3;
        found.host_wait_us += waits_[i].for_host_ns / 1e3;
      }
      for (const ApiCall* call : obstacles_between(items.front(), items.back())) {
        ++found.obstacles[printable(profile_.names[call->name])];
      }
    }
    for (const std::uint32_t i :
         launches.subspan(repeat.starts[0], std::min(repeat.length, max_first_kernels))) {
      found.first_kernels.push_back(printable(profile_.names[profile_.work[i].name]));
    }
    return found;
  }

  const Profile& profile_;
  const std::vector<Wait>& waits_;
  std::vector<std::uint32_t> order_;  // The work, by thread and by the time of its launch.
  std::vector<const ApiCall*> obstacles_;
};

}  // namespace

std::vector<CaptureCandidate> find_capture_candidates(const Profile& profile,
                                                      const std::vector<Wait>& waits) {
  std::vector<CaptureCandidate> candidates = Search(profile, waits).run();
  std::ranges::stable_sort(candidates, std::greater{}, &CaptureCandidate::max_saving_us);
  candidates.resize(std::min(candidates.size(), max_listed));
  return candidates;
}

}  // namespace kernelproof
