// The profiled rounds, which follow everything else.
#include "bench/protocol/proof/checks.hpp"
#include "bench/protocol/replay_log.hpp"
#include "bench/protocol/timing.hpp"
#include "core/intervals.hpp"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// A launch function seldom checks the call that a capture refuses, so only a profiler sees it.
void name_capture_obstacle(CaseRun& run, Twin& twin, const Profiler& profiler) {
  if (twin.record->status != Status::unavailable || !twin.prepared || twin.call ||
      twin.prepared->guest())
    return;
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

Sample kernel_times(const std::vector<DeviceWork>& work) {
  std::vector<Span> kernels;
  for (const DeviceWork& each : work) {
    if (each.kind == NodeKind::kernel) kernels.push_back({each.start_ns, each.end_ns});
  }
  if (kernels.empty()) throw Unavailable("CUPTI recorded no kernel");
  const std::vector<Span> busy = merge_spans(std::move(kernels));
  return {{metric::kernel_busy, interval_us(0, total_ns(busy))},
          {metric::kernel_span, interval_us(busy.front().start_ns, busy.back().end_ns)}};
}

}  // namespace

bool profile_twins(CaseRun& run) {
  if (run.passing_twins().empty()) return false;
  std::optional<Profiler> profiler;
  try {
    profiler = run.device.attach_profiler();
  } catch (const Unavailable& error) {
    run.add_note(fmt::format("no kernel_busy_us or kernel_span_us: {}", error.what()));
    return true;
  }
  if (!profiler) return false;
  static bool was_profiled = false;
  if (std::exchange(was_profiled, true)) {
    run.add_note(
        "CUPTI has been attached to this process before, which can slow its launches; a process "
        "for each case, or no_cupti, avoids that");
  }

  const NamedRange range(run.device, "profiling");
  std::map<const Variant*, ReplayLog> logs;
  for (Twin& twin : run.twins) {
    name_capture_obstacle(run, twin, *profiler);
    run.attempt(twin, "capturing under the profiler", [&] {
      twin.prepared->reset();
      if (twin.record->mode == Mode::stream) return;
      Graph graph = twin.prepared->capture();
      twin.call = graph.replay;
      logs.try_emplace(twin.variant, run, twin, std::move(graph));
    });
  }
  const auto profile = [&](Twin& twin) -> Sample {
    const Subject subject = run.subject_of(twin);
    untimed_call(run.device, subject);
    prepare_single_call(run.device, subject);
    try {
      std::vector<DeviceWork> work = profiler->record(twin.call);
      subject.check(1);
      make_checks(run, twin, Moment::turn);
      if (logs.contains(twin.variant)) logs.at(twin.variant).add(twin.record->mode, work);
      return kernel_times(work);
    } catch (const Unavailable& error) {
      run.add_note(fmt::format("no kernel_busy_us or kernel_span_us for {}: {}", twin.record->name,
                               error.what()));
      return {};
    }
  };
  const std::vector<Twin*> twins = run.passing_twins();
  const int rounds = run.record.rounds;
  for (int round = 0; round < rounds && !twins.empty(); ++round) {
    const std::string activity = fmt::format("profiled round {}", round);
    const NamedRange round_range(run.device, activity);
    const auto entries = shuffled_entries(run, twins, rounds + round, activity, profile);
    const std::vector<Sample> samples = run_round(entries);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      append_sample(find_or_add(run.record.samples, entries[i].name), samples[i]);
    }
  }
  for (auto& [variant, log] : logs) log.conclude();
  // The rounds that are left after some were lost would be a biased sample.
  for (const Twin* twin : twins) {
    std::erase_if(find_or_add(run.record.samples, twin->record->name).series,
                  [&](const Series& series) { return std::ssize(series.values) != rounds; });
  }
  return true;
}

}  // namespace kernelproof
