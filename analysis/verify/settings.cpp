// Whether run.json says what the case files say.
#include <algorithm>

#include "analysis/verify/audit.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

// A record without its own copy of the settings still shows most of them.
std::string shown_difference(const CaseRecord& record, const Settings& settings) {
  for (const TwinRecord& twin : record.twins) {
    if (!settings.variants.empty() && std::ranges::count(settings.variants, twin.variant) == 0)
      return fmt::format("the variants {} do not include its {}", list_text(settings.variants),
                         twin.variant);
    if (twin.status != Status::pass || !record.has_gates()) continue;
    if (settings.batch > 0 ? twin.batch != settings.batch : twin.batch_was_given) {
      return fmt::format(
          "the batch is {}, but that of {} was {}",
          settings.batch > 0 ? std::to_string(settings.batch) : "left to the harness", twin.name,
          twin.batch);
    }
  }
  if (settings.threads > 0 && record.device.threads > 0 &&
      settings.threads != record.device.threads)
    return fmt::format("threads is {}, but it ran on {}", settings.threads, record.device.threads);
  const bool fits_in_cache =
      settings.cache != "cold" && traffic_bytes(record.problem.spec) <= record.device.cache_bytes;
  if (!record.baselines.empty() && record.fits_in_cache != fits_in_cache)
    return fmt::format("the cache is {}, but fits_in_cache is {}", settings.cache,
                       record.fits_in_cache);
  return "";
}

}  // namespace

void audit_case_settings(Audit& audit, const CaseRecord& record, const RunRecord& run) {
  if ((record.device.simulated && !run.device.simulated) ||
      (record.device.software && !run.device.software)) {
    audit.problem(
        record_name,
        fmt::format("it names real hardware, but {} is simulated or ran on a software device",
                    record.name()));
  }
  audit.attempt(case_file_name(record.name()), [&] {
    std::string difference = shown_difference(record, run.settings);
    if (difference.empty() && !record.settings.empty()) {
      difference =
          describe_differences(measuring_settings(run.settings),
                               measuring_settings(decode<Settings>(Json::parse(record.settings))));
    }
    if (!difference.empty())
      audit.problem(record_name,
                    fmt::format("its settings are not those of {}: {}", record.name(), difference));
  });
}

void audit_run_device(Audit& audit, const RunRecord& run, const std::vector<DeviceInfo>& of_cases) {
  const auto any = [&](auto has) { return std::ranges::any_of(of_cases, has); };
  const auto is_named = [&](const DeviceInfo& device) { return is_same_model(device, run.device); };
  if (of_cases.empty() || (any(is_named) && run.device.simulated <= any(&DeviceInfo::simulated) &&
                           run.device.software <= any(&DeviceInfo::software))) {
    return;
  }
  const std::string message =
      fmt::format("it names a device that no case ran on: {}", device_text(run.device));
  if (run.may_have_moved) return audit.warn(fmt::format("{}: {}", record_name, message));
  audit.problem(record_name, message);
}

}  // namespace kernelproof
