#include <algorithm>

#include "bench/protocol/case_run.hpp"
#include "bench/protocol/proof/inspection.hpp"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// More launches than this can fill the device's queue, and then submission waits for the device.
constexpr int max_queued_launches = 512;

// Work that outlives these calls would land in another twin's gate. Its own gate will blame it.
void outwait(CaseRun& run, const Twin& twin) {
  twin.prepared->collect();
  const BufferList outputs = twin.prepared->buffers({Role::output, Role::inout});
  late_work(run.device, outputs, checksums_of(run.device, outputs));
}

void first_call(CaseRun& run, Twin& twin) {
  twin.prepared = std::make_shared<PreparedVariant>(run.workspace, *twin.variant);
  twin.call = make_call(run.device, *twin.prepared, Mode::stream);
  run.device.start_timer({.steps = true});
  twin.call();
  run.device.stop_timer();
  run.device.synchronize();
  for (const auto& step : run.device.read_timer().steps_us) {
    if (!is_plain_name(step.first)) {
      throw InputError(fmt::format("\"{}\" cannot name a step: {}", step.first, plain_name_rule));
    }
    twin.has_steps = true;
  }
  if (const auto& guest = twin.prepared->guest()) {
    twin.prepared->restore();
    twin.record->peak_bytes = guest->measure_peak_bytes();
    run.device.wait_for_stray_work();
  }
  outwait(run, twin);
}

GraphRecord capture(CaseRun& run, Twin& twin) {
  Graph graph = twin.prepared->capture();
  if (graph.record.nodes == 0) {
    throw InputError("the graph is empty; all work must be launched on the stream that is given");
  }
  twin.prepared->restore();
  twin.prepared->poison();
  const std::int64_t start_ns = now_ns();
  graph.replay();
  run.device.synchronize();
  graph.record.first_replay_us = elapsed_us(start_ns);
  twin.call = graph.replay;
  outwait(run, twin);
  graph.shape.twin = twin.record->name;
  run.traces.captures.push_back(std::move(graph.shape));
  return graph.record;
}

void prepare_pair(CaseRun& run, Twin& stream, Twin& graph) {
  if (!run.attempt(stream, "preparing and warming up", [&] { first_call(run, stream); })) {
    graph.record->status = stream.record->status;
    graph.record->reason = stream.record->reason;
    return;
  }
  graph.prepared = stream.prepared;
  int launches = 0;
  run.attempt(graph, "capturing the graph", [&] {
    const GraphRecord captured = capture(run, graph);
    run.record.graphs[graph.record->name] = captured;
    launches = captured.nodes;
  });
  // What cannot be captured may wait for the device, and would wait for ever behind a hold.
  graph.can_hold = true;
  stream.can_hold = launches > 0 && launches <= max_queued_launches;
  const int batch = std::clamp(max_queued_launches / std::max(launches, 1), 1,
                               largest_batch);  // Until its cost is known.
  for (Twin* twin : {&stream, &graph}) {
    twin->record->batch = run.settings.batch > 0 ? run.settings.batch : batch;
    twin->record->own_outputs = stream.prepared->own_outputs();
  }
}

}  // namespace

void prepare_twins(CaseRun& run) {
  const NamedRange range(run.device, "prepare");
  for (std::size_t i = 0; i < run.twins.size(); i += 2) {
    prepare_pair(run, run.twins[i], run.twins[i + 1]);
  }
}

}  // namespace kernelproof
