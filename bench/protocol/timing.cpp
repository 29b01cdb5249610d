// The timed rounds, and the profiled rounds that follow everything else.
#include <algorithm>

#include "bench/protocol/case_run.hpp"
#include "bench/protocol/measure.hpp"
#include "core/round_order.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

constexpr int baseline_batch = 32;

Subject subject_of(const CaseRun& run, Twin& twin) {
  return {twin.call, [&twin] { twin.prepared->restore(); }, twin.record->batch, twin.can_hold,
          run.settings.cache == "cold"};
}

void append(Samples& samples, const Sample& sample) {
  for (const char* name :
       {metric::host_single, metric::device_single, metric::host_enqueue, metric::host_batch,
        metric::event_interval, metric::kernel_busy, metric::kernel_span}) {
    if (sample.contains(name)) find_or_add(samples.series, name).values.push_back(sample.at(name));
  }
}

std::vector<Twin*> passing_twins(CaseRun& run) {
  std::vector<Twin*> twins;
  for (Twin& twin : run.twins) {
    if (twin.passing()) twins.push_back(&twin);
  }
  return twins;
}

// A twin that fails keeps its place in later rounds, and gives no sample there.
std::vector<RoundEntry> shuffled_entries(CaseRun& run, const std::vector<Twin*>& twins, int round,
                                         const std::string& activity,
                                         const std::function<Sample(Twin&)>& measure_twin) {
  std::vector<RoundEntry> entries;
  for (const int index :
       round_order(run.settings.seed, run.record.name(), round, static_cast<int>(twins.size()))) {
    Twin& twin = *twins[index];
    entries.push_back({twin.record->name, [&run, &twin, activity, measure_twin] {
                         Sample sample;
                         run.attempt(twin, activity, [&] { sample = measure_twin(twin); });
                         return sample;
                       }});
  }
  return entries;
}

void require_whole_guards(const Twin& twin) {
  const std::string damage = twin.prepared->guard_damage();
  if (damage.empty()) return;
  twin.prepared->reset();  // Or the next twin would be blamed too.
  throw InputError(damage);
}

void warm_up(CaseRun& run, Twin& twin) {
  twin.prepared->reset();
  const Subject subject = subject_of(run, twin);
  for (int i = 0; i < run.settings.warmups; ++i) untimed_call(run.device, subject);
  require_whole_guards(twin);
}

void timed_round(CaseRun& run, const std::vector<Twin*>& twins, const CopyBaseline& copy,
                 int round) {
  const std::string activity = fmt::format("round {}", round);
  const NamedRange range(run.device, activity);
  auto entries = shuffled_entries(run, twins, round, activity, [&](Twin& twin) {
    const Subject subject = subject_of(run, twin);
    Sample sample = measure(run.device, subject);
    if (twin.has_steps) {
      append_steps(find_or_add(run.record.steps, twin.record->name),
                   time_on_device(run.device, subject, true), round);
    }
    require_whole_guards(twin);
    return sample;
  });
  entries.push_back({baseline::empty_sync, [&] { return measure_empty_sync(run.device); }});
  entries.push_back({baseline::copy, [&] { return measure(run.device, copy.subject()); }});

  const std::vector<Sample> samples = run_round(entries);
  for (std::size_t place = 0; place < entries.size(); ++place) {
    if (samples[place].empty()) continue;
    const bool is_twin = place < twins.size();
    Samples& stored =
        find_or_add(is_twin ? run.record.samples : run.record.baselines, entries[place].name);
    append(stored, samples[place]);
    if (is_twin) stored.order.push_back(static_cast<int>(place));
  }
  for (const auto& [name, value] : run.device.conditions()) {
    find_or_add(run.record.conditions, name).values.push_back(value);
  }
}

// A launch function seldom checks the call that a capture refuses, so only a profiler sees it.
void name_capture_obstacle(CaseRun& run, Twin& twin, const Profiler& profiler) {
  if (twin.record->status != Status::unavailable || !twin.prepared || twin.call) return;
  const auto capture = [&] {
    try {
      run.device.capture(twin.prepared->launch());
    } catch (const Unavailable&) {
      run.device.recover();
    }
  };
  try {
    const std::string call = profiler.find_refused_call(capture);
    if (call.empty()) return;
    twin.record->reason = fmt::format("it calls {}, which cannot be captured", call);
  } catch (const Unavailable& error) {
    run.add_note(fmt::format("the call that prevents capture is unknown: {}", error.what()));
  }
}

}  // namespace

void time_twins(CaseRun& run) {
  const NamedRange range(run.device, "timing");
  for (Twin& twin : run.twins) run.attempt(twin, "warming up", [&] { warm_up(run, twin); });
  const std::vector<Twin*> twins = passing_twins(run);
  if (twins.empty()) return;
  for (const Twin* twin : twins) find_or_add(run.record.samples, twin->record->name);

  const std::int64_t bytes = traffic_bytes(run.workspace.spec);
  const bool cold = run.settings.cache == "cold";
  run.record.fits_in_cache = !cold && bytes <= run.device.info().cache_bytes;
  const CopyBaseline copy(run.device, bytes,
                          run.settings.batch > 0 ? run.settings.batch : baseline_batch, cold);
  for (int round = 0; round < run.settings.rounds; ++round) {
    timed_round(run, twins, copy, round);
    run.observer.progress((round + 1.0) / (run.settings.rounds + 1));
  }
}

void profile_twins(CaseRun& run) {
  if (passing_twins(run).empty()) return;
  std::optional<Profiler> profiler;
  try {
    profiler = run.device.attach_profiler();
  } catch (const Unavailable& error) {
    run.add_note(fmt::format("no kernel_busy_us or kernel_span_us: {}", error.what()));
  }
  if (!profiler) return;

  const NamedRange range(run.device, "profiling");
  for (Twin& twin : run.twins) {
    name_capture_obstacle(run, twin, *profiler);
    run.attempt(twin, "capturing under the profiler", [&] {
      twin.prepared->reset();
      twin.call = make_call(run.device, *twin.prepared, twin.record->mode);
    });
  }
  const auto profile = [&](Twin& twin) -> Sample {
    const Subject subject = subject_of(run, twin);
    untimed_call(run.device, subject);
    prepare_single_call(run.device, subject);
    try {
      const KernelTimes times = profiler->time_kernels(twin.call);
      return {{metric::kernel_busy, times.busy_us}, {metric::kernel_span, times.span_us}};
    } catch (const Unavailable& error) {
      run.add_note(fmt::format("no kernel_busy_us or kernel_span_us for {}: {}", twin.record->name,
                               error.what()));
      return {};
    }
  };
  const std::vector<Twin*> twins = passing_twins(run);
  const int rounds = run.settings.rounds;
  for (int round = 0; round < rounds && !twins.empty(); ++round) {
    const std::string activity = fmt::format("profiled round {}", round);
    const NamedRange round_range(run.device, activity);
    const auto entries = shuffled_entries(run, twins, rounds + round, activity, profile);
    const std::vector<Sample> samples = run_round(entries);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      append(find_or_add(run.record.samples, entries[i].name), samples[i]);
    }
  }
  // The rounds that are left after some were lost would be a biased sample.
  for (const Twin* twin : twins) {
    std::erase_if(find_or_add(run.record.samples, twin->record->name).series,
                  [&](const Series& series) { return std::ssize(series.values) != rounds; });
  }
}

}  // namespace kernelproof
