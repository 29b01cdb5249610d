// What a reader of a case's times should know, and its device, in words.
#include "analysis/summary/summary.hpp"

#include <algorithm>
#include <array>

#include "analysis/summary/figures.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr double steady_clock_ratio = 1.05;

// NVML's other bits, such as the one for an idle GPU, slow no running kernel.
constexpr std::array<std::pair<std::uint64_t, const char*>, 4> throttle_causes = {
    {{0x4, "its power cap"},
     {0x8, "a hardware slowdown"},
     {0x60, "heat"},
     {0x80, "a power brake"}}};

std::vector<double> readings(const std::vector<Series>& conditions, const char* name) {
  const Series* series = find_named(conditions, name);
  std::vector<double> values = series != nullptr ? series->values : std::vector<double>{};
  std::erase_if(values, [](double value) { return !(value >= 0 && value < 0x1p63); });
  return values;
}

std::vector<std::string> condition_warnings(const std::vector<Series>& conditions) {
  std::vector<std::string> warnings;
  const std::vector<double> reasons = readings(conditions, condition::throttle_reasons);
  for (const auto& cause : throttle_causes) {
    const auto rounds = std::ranges::count_if(reasons, [&](double bits) {
      return (static_cast<std::uint64_t>(bits) & cause.first) != 0;
    });
    if (rounds == 0) continue;
    warnings.push_back(fmt::format("the GPU was throttled by {} in {} of {} rounds", cause.second,
                                   rounds, reasons.size()));
  }
  for (const auto& [name, label] :
       {std::pair{condition::sm_clock, "SM"}, std::pair{condition::memory_clock, "memory"}}) {
    const std::vector<double> clocks = readings(conditions, name);
    if (clocks.empty()) continue;
    const auto [low, high] = std::ranges::minmax(clocks);
    if (high <= low * steady_clock_ratio) continue;
    warnings.push_back(
        fmt::format("the {} clock moved between {:.0f} and {:.0f} MHz", label, low, high));
  }
  return warnings;
}

std::string noise_warning(const std::vector<Noise>& noisy) {
  std::vector<std::string> names;
  for (const Noise& noise : noisy) names.push_back(noise.name);
  const Noise& worst = *std::ranges::max_element(noisy, {}, [](const Noise& noise) {
    return noise.metric.value.p90 / noise.metric.value.p10;
  });
  return fmt::format("{} {} noisy: p90 is over twice p10, as in {} µs of {}",
                     short_list_text(names), names.size() == 1 ? "is" : "are",
                     spread_text(worst.metric.value), worst.metric.name);
}

std::string impossible_warning(const CaseSummary& summary) {
  return fmt::format(
      "the rate of {} is physically impossible, and is withheld: {} would move {:.0f} times as "
      "fast as in the copy. Work was skipped, or the case overstates its bytes",
      list_text(summary.impossible), bytes_text(summary.record->problem.spec.bytes),
      summary.impossible_share);
}

// Nothing is poisoned between the calls of a batch, so a kernel can do the work of the first alone.
std::vector<std::string> with_idle_batches(const CaseSummary& summary) {
  constexpr int least_batch = 4;
  constexpr double least_call_us = 100;  // Below it, a single call's overhead could explain that.
  constexpr double least_calls_worth = 1.5;
  std::vector<std::string> twins;
  for (const TimingSummary& twin : summary.twins) {
    const int batch = find_named(summary.record->twins, twin.name)->batch;
    const double single_us = twin.median(metric::device_single);
    if (batch >= least_batch && single_us > least_call_us &&
        batch * twin.median(metric::event_interval) < least_calls_worth * single_us) {
      twins.push_back(twin.name);
    }
  }
  return twins;
}

std::string unseen_note(const CaseRecord& record) {
  std::vector<std::string> slower;
  double most = 0;
  for (const UnseenTimes& twin : record.proof.unseen) {
    if (!twin.is_clearly_slower() || !record.passes(twin.name)) continue;
    slower.push_back(twin.name);
    most = std::max(most, twin.ratio());
  }
  const std::string cause =
      slower.empty()
          ? ""
          : fmt::format(", since {} took {}{:.1f} times as long on those as on a repeated one",
                        short_list_text(slower), slower.size() > 1 ? "up to " : "", most);
  return fmt::format("it was timed on unseen inputs{}; batches repeat an input, and give no figure",
                     cause);
}

}  // namespace

std::vector<std::string> case_warnings(const CaseSummary& summary, const Settings& settings) {
  std::vector<std::string> warnings = condition_warnings(summary.record->conditions);
  if (!summary.noisy.empty()) warnings.push_back(noise_warning(summary.noisy));
  if (!summary.impossible.empty()) warnings.push_back(impossible_warning(summary));
  if (const auto idle = with_idle_batches(summary); !idle.empty() && settings.cache != "cold") {
    warnings.push_back(
        fmt::format("a whole batch of {} takes about as long as one call, so its later calls may "
                    "do no work; trust only the single calls' times",
                    list_text(idle)));
  }
  const Stop stop = summary.record->stopped_by;
  if (stop != Stop::max_time && stop != Stop::limit) return warnings;
  const int rounds = summary.rounds / summary.record->processes;
  if (rounds < settings.rounds) {
    warnings.push_back(fmt::format("--max-time {:g} stopped it after {} of {} rounds",
                                   settings.max_time_s, rounds, settings.rounds));
  } else if (settings.precision_percent > 0) {
    warnings.push_back(
        fmt::format("{} rounds did not reach --precision {:g}; a {}--max-time allows more", rounds,
                    settings.precision_percent, settings.max_time_s > 0 ? "longer " : ""));
  }
  return warnings;
}

std::vector<std::string> case_notes(const CaseSummary& summary) {
  std::vector<std::string> notes = summary.record->notes;
  if (summary.record->proof.timed_on_unseen) notes.push_back(unseen_note(*summary.record));
  notes.insert(notes.end(), summary.warnings.begin(), summary.warnings.end());
  for (const TwinRecord& twin : summary.record->twins) {
    if (twin.deterministic || twin.mode != Mode::stream) continue;
    notes.push_back(twin.variant +
                    " is declared non-deterministic, so its twins' bits were not compared");
  }
  return notes;
}

std::string device_text(const DeviceInfo& device) {
  std::vector<std::string> parts = {device.name};
  if (device.threads > 0) {
    parts.push_back(fmt::format("{} thread{}", device.threads, device.threads == 1 ? "" : "s"));
  } else if (device.sms > 0) {
    parts.push_back(fmt::format("{} SMs", device.sms));
  }
  if (device.details.contains("simd")) parts.push_back(device.details.at("simd"));
  if (device.memory_bytes > 0) parts.push_back(bytes_text(device.memory_bytes));
  if (device.cache_bytes > 0) parts.push_back(bytes_text(device.cache_bytes) + " cache");
  if (device.simulated) parts.emplace_back("simulated: true, so its times are not a GPU's");
  if (device.software) parts.emplace_back("a software device, so its times are not a GPU's");
  return list_text(parts);
}

bool is_other_device(const DeviceInfo& of_case, const DeviceInfo& of_run) {
  const auto kind = [](const DeviceInfo& device) {
    const auto simd = device.details.find("simd");
    return std::tuple(device.name, device.threads, device.threads > 0 ? 0 : device.sms,
                      simd != device.details.end() ? simd->second : "", device.memory_bytes,
                      device.cache_bytes, device.simulated, device.software);
  };
  return kind(of_case) != kind(of_run);
}

}  // namespace kernelproof
