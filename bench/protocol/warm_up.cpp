// Caches fill, clocks rise and libraries tune themselves over a kernel's first calls.
#include <algorithm>

#include "bench/protocol/case_run.hpp"
#include "bench/protocol/proof/checks.hpp"
#include "core/statistics.hpp"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr double least_warm_up_us = 10'000;
// Past this, three calls are enough to begin looking at the times.
constexpr double slow_warm_up_us = 100'000;
constexpr double longest_warm_up_us = 500'000;
constexpr std::size_t least_slow_calls = 3;
constexpr double settled_fall = 1.01;
constexpr double notable_fall = 1.1;
constexpr double unmoved_call_us = 20'000;  // Refilling a cache is lost in a longer call.
constexpr double fill_trial_us = 5000;

double median_of(std::span<const double> times) {
  return quantiles({times.begin(), times.end()}).median;
}

// The earlier half's median over the later half's.
double fall_of(std::span<const double> times) {
  return median_of(times.first(times.size() / 2)) / median_of(times.last(times.size() / 2));
}

void warm_up(CaseRun& run, Twin& twin) {
  twin.prepared->reset();
  Subject subject = run.subject_of(twin);
  subject.cold = false;
  std::vector<double> times_us;
  const std::int64_t start_ns = now_ns();
  // The times are looked at seldom, since that disturbs them.
  for (double next_look_us = least_warm_up_us;;) {
    subject.call_us = times_us.emplace_back(time_on_host(run.device, subject));
    const double spent_us = elapsed_us(start_ns);
    const bool enough = std::cmp_greater_equal(times_us.size(), run.settings.warmups) ||
                        (times_us.size() >= least_slow_calls && spent_us >= slow_warm_up_us);
    if (!enough || spent_us < next_look_us) continue;
    const double fall = fall_of(times_us);
    if (fall > settled_fall && spent_us < longest_warm_up_us) {
      next_look_us = std::min(1.5 * spent_us, longest_warm_up_us);
      continue;
    }
    if (fall > notable_fall && std::cmp_greater(times_us.size(), run.settings.warmups)) {
      run.add_note(fmt::format("the times of {} were still falling after {} warm-up calls",
                               twin.record->name, times_us.size()));
    }
    break;
  }
  twin.record->warmups = static_cast<int>(times_us.size());
  twin.call_us = median_of(std::span(times_us).last(times_us.size() / 2));
  make_checks(run, twin, Moment::turn);
}

// Poisoning should leave the caches as the kernel's own last call would. The way that comes nearest
// to that is the one after which the kernel is fastest.
void choose_fill_way(CaseRun& run, Twin& twin) {
  if (run.device.fill_ways() == 1 || twin.call_us > unmoved_call_us) return;
  Subject subject = run.subject_of(twin);
  if (stands_alone(subject)) return;
  subject.cold = false;
  std::vector<std::vector<double>> times_us(run.device.fill_ways());
  int& way = twin.prepared->fill_way;
  for (int trial = 0; trial < std::clamp(fill_trial_us / twin.call_us, 3.0, 31.0); ++trial) {
    for (way = 0; way < run.device.fill_ways(); ++way)
      times_us[way].push_back(time_on_host(run.device, subject));
  }
  way = static_cast<int>(std::ranges::min_element(times_us, {}, median_of) - times_us.begin());
  make_checks(run, twin, Moment::turn);
}

}  // namespace

void warm_up_twins(CaseRun& run) {
  for (Twin& twin : run.twins) {
    run.attempt(twin, "warming up", [&] {
      warm_up(run, twin);
      if (twin.record->mode == Mode::stream) choose_fill_way(run, twin);
    });
  }
  if (run.settings.batch > 0) return;
  for (std::size_t i = 0; i < run.twins.size(); ++i) {  // Both twins of a variant get the same.
    const double call_us = std::max(run.twins[i].call_us, run.twins[i ^ 1].call_us);
    int& batch = run.twins[i].record->batch;
    if (call_us > 0) batch = std::min(batch, batch_for(call_us));
  }
}

}  // namespace kernelproof
