// What changed between two profiles: each kernel's time, and the devices' busy and idle time.
#include <algorithm>
#include <numeric>

#include "analysis/compare/compare.hpp"
#include "analysis/summary/figures.hpp"
#include "trace/profiles/profile_summary.hpp"

namespace kernelproof {
namespace {

double total_us(const Timing& kernel) {
  return std::reduce(kernel.samples_us.begin(), kernel.samples_us.end());
}

Timings kernel_timings(const Profile& profile, const std::string& path) {
  Timings timings{.path = path, .metric = kernel_metric, .warnings = profile.warnings};
  for (const auto& [key, value] : profile.conditions) {
    if (!value.empty()) timings.conditions[key] = printable(value);
  }
  // Nsight Compute also empties the caches and fixes the clocks.
  timings.conditions["launches"] = profile.has_timeline ? "timed as they ran" : "replayed alone";
  std::map<std::uint32_t, std::vector<double>> times_us;
  bool is_rounded = true;
  for (const GpuWork& item : profile.work) {
    if (item.kind != WorkKind::kernel) continue;
    times_us[item.name].push_back(static_cast<double>(item.end_ns - item.start_ns) / 1e3);
    is_rounded = is_rounded && (item.end_ns - item.start_ns) % 1000 == 0;
  }
  if (times_us.empty()) throw InputError(path + ": it has no kernels to compare");
  for (auto& [name, samples] : times_us) {
    Timing& timing = timings.benchmarks.emplace_back(Timing{printable(profile.names[name])});
    timing.samples_us = std::move(samples);
    timing.are_launches = true;
    timing.tick_us = is_rounded ? 0.5 : 0;  // Rounding moves a time by half its unit.
  }
  std::ranges::stable_sort(timings.benchmarks, std::greater(), total_us);
  return timings;
}

// A library that tunes itself may give a kernel other layers, whose times are not the old ones'.
void doubt_other_work(BenchmarkChange& result, const ProfileSummary& base,
                      const ProfileSummary& now) {
  constexpr double most_change = 1.25;
  if (result.verdict != Change::regression && result.verdict != Change::improvement) return;
  const double own =
      static_cast<double>(result.new_samples) / static_cast<double>(result.base_samples);
  const double of_all = static_cast<double>(now.kernels) / static_cast<double>(base.kernels);
  if (result.new_samples == result.base_samples ||
      std::max(own / of_all, of_all / own) < most_change)
    return;
  result.verdict = Change::inconclusive;
  result.reason = fmt::format("it was launched {} times and then {}, so perhaps on other shapes",
                              result.base_samples, result.new_samples);
}

// A kernel's launches and time in one step, in the mean of one side's profiles.
struct Load {
  double launches = 0;
  double time_us = 0;
};

std::map<std::string, Load> loads_of(const std::vector<Timings>& runs,
                                     const std::vector<ProfileSummary>& summaries, bool per_step) {
  double steps = 0;
  for (const ProfileSummary& summary : summaries)
    steps += per_step ? static_cast<double>(summary.steps.size()) : 1;
  std::map<std::string, Load> loads;
  for (const Timings& run : runs) {
    for (const Timing& kernel : run.benchmarks) {
      loads[kernel.name].launches += static_cast<double>(kernel.samples_us.size()) / steps;
      loads[kernel.name].time_us += total_us(kernel) / steps;
    }
  }
  return loads;
}

// A kernel that is new, or is launched more often, has no launches of the base to be held against.
// It has regressed if the busy time rose, and such kernels bring most of that.
void blame_more_work(Changes& changes, std::map<std::string, Load> base,
                     std::map<std::string, Load> now) {
  const UseChange& use = *changes.use;
  const double rise_us = use.now.busy_us - use.base.busy_us;
  std::map<std::string, double> gains_us;
  double net_us = 0;
  double most_us = 0;
  for (const BenchmarkChange& result : changes.results) {
    const Load before = base[result.name];
    const Load after = now[result.name];
    // Without steps, more launches of a kernel may only mean a longer recording.
    if (!use.per_step && before.launches > 0 && after.launches > 0 &&
        before.launches != after.launches)
      return;
    if (before.launches == after.launches) continue;
    net_us += after.time_us - before.time_us;
    if (after.launches > before.launches)
      most_us = std::max(most_us, gains_us[result.name] = after.time_us - before.time_us);
  }
  if (net_us < rise_us / 2) return;
  for (BenchmarkChange& result : changes.results) {
    if (gains_us[result.name] <= most_us / 4 || result.verdict == Change::regression ||
        rise_us <= use.base.busy_us * result.threshold_percent / 100)
      continue;
    result.reason =
        fmt::format("it is {}, and the busy time{} rose by {}",
                    result.verdict == Change::added ? "new" : "launched more often",
                    use.per_step ? " of a step" : "", percent_text(rise_us / use.base.busy_us));
    result.verdict = use.base_lost_work ? Change::inconclusive : Change::regression;
  }
}

DeviceUse median_use(const std::vector<ProfileSummary>& profiles, bool per_step) {
  std::vector<double> busy_us;
  std::vector<double> idle_us;
  for (const ProfileSummary& summary : profiles) {
    const StepSummary whole{.busy_us = summary.busy_us, .idle_us = summary.idle_us()};
    for (const StepSummary& step : per_step ? summary.steps : std::vector{whole}) {
      busy_us.push_back(step.busy_us);
      idle_us.push_back(step.idle_us);
    }
  }
  return {quantiles(busy_us).median, quantiles(idle_us).median};
}

}  // namespace

std::string UseChange::sentence() const {
  constexpr double notable_share = 0.02;
  constexpr double most_of_it = 0.8;
  if (std::isnan(base.idle_us + now.idle_us))
    return lost_work ? "Some launches have no time, so their sums are not compared."
                     : fmt::format("The time of all launches went from {} to {}.",
                                   time_text(base.busy_us), time_text(now.busy_us));
  std::string figures = fmt::format(
      "{}, busy time went from {} to {}, and idle time from {} to {}.",
      per_step ? "In the median step" : "Over the whole profile", time_text(base.busy_us),
      time_text(now.busy_us), time_text(base.idle_us), time_text(now.idle_us));
  if (lost_work)
    return figures + " Work is missing from a recording, so nothing follows from these.";
  const double change_us = now.busy_us + now.idle_us - base.busy_us - base.idle_us;
  if (std::abs(change_us) <= notable_share * (base.busy_us + base.idle_us)) return figures;
  const double idle_share = (now.idle_us - base.idle_us) / change_us;
  const char* cause = idle_share >= most_of_it
                          ? (change_us < 0 ? "idle time, and not faster kernels"
                                           : "idle time, and not slower kernels")
                      : idle_share <= 1 - most_of_it ? "busy time"
                                                     : "both busy and idle time";
  return fmt::format("{} The {} is {}.", figures, change_us < 0 ? "gain" : "loss", cause);
}

Changes compare_profiles(const std::vector<std::string>& base, const std::vector<std::string>& now,
                         const CompareOptions& options) {
  std::array<std::vector<Timings>, 2> timings;
  std::array<std::vector<ProfileSummary>, 2> summaries;
  UseChange use{.per_step = true};
  bool has_timelines = true;
  bool new_lost_work = false;
  for (const int side : {0, 1}) {
    for (const std::string& path : side == 0 ? base : now) {
      const Profile profile = read_profile(path, "");
      timings.at(side).push_back(kernel_timings(profile, path));
      summaries.at(side).push_back(summarize_profile(profile));
      use.per_step = use.per_step && !profile.steps.empty();
      has_timelines &= profile.has_timeline;
      use.lost_work |= profile.damage.lost_work();
      new_lost_work |= side == 1 && profile.damage.lost_work();
      use.base_lost_work |= side == 0 && use.lost_work;
    }
  }
  Changes changes = compare_timings(timings[0], timings[1], options);
  for (BenchmarkChange& result : changes.results) {
    if (result.verdict == Change::missing) {
      result.verdict = new_lost_work ? Change::inconclusive : Change::removed;
      if (new_lost_work) result.reason = "it may be among the work that the new recording lacks";
    }
    if (changes.sample_kind == SampleKind::round)
      doubt_other_work(result, summaries[0][0], summaries[1][0]);
  }
  use.base = median_use(summaries[0], use.per_step);
  use.now = median_use(summaries[1], use.per_step);
  if (!has_timelines) use.base.idle_us = use.now.idle_us = NAN;
  changes.use = use;
  blame_more_work(changes, loads_of(timings[0], summaries[0], use.per_step),
                  loads_of(timings[1], summaries[1], use.per_step));
  accept_changes(changes, options.policy);
  changes.obstacle.clear();  // The busy time is compared, whatever the kernels are called.
  return changes;
}

}  // namespace kernelproof
