// Forks, captured graphs and their replays, on any CUDA device.
#include <kernelproof/cuda.hpp>
#include <kernelproof/run.hpp>

#include "bench/protocol/measure.hpp"
#include "core/system/clock.hpp"
#include "store/run/case_file.hpp"
#include "tests/cuda/branches.hpp"
#include "tests/cuda/first_device.hpp"
#include "trace/graphs/call_figures.hpp"
#include "trace/graphs/replay_rules.hpp"

namespace kernelproof::test {
namespace {

// So many diamonds in a row, each of a kernel, two side by side, and a fill.
Launch diamonds(int count, std::byte* memory, std::int64_t ns) {
  return on_cuda([=](CudaStream& stream) {
    for (int i = 0; i < count; ++i) {
      launch_spin(stream, ns);
      CudaStream& side = stream.fork();
      launch_spin(side, 3 * ns);
      launch_spin(stream, 2 * ns);
      stream.join(side);
      cudaMemsetAsync(memory, 0, 4, stream);
    }
  });
}

std::vector<NodeTime> replay_once(const Profiler& profiler, const Graph& graph) {
  std::map<std::uint64_t, std::int32_t> nodes;
  for (const std::uint64_t id : graph.node_ids) nodes.emplace(id, nodes.size());
  std::vector<NodeTime> times;
  for (const DeviceWork& work : profiler.record(graph.replay)) {
    times.push_back({0, nodes.contains(work.node_id) ? nodes.at(work.node_id) : -1, work.start_ns,
                     work.end_ns});
  }
  return times;
}

}  // namespace

TEST_CASE("branches pass by stream and by graph and one that is not waited for fails") {
  const Scratch scratch;
  const RunResult run = run_workloads(
      {branching_workload()}, {.device = "cuda", .rounds = 6, .batch = 2, .out = scratch / "run"});
  const auto& twins = run.cases.at(0).twins;
  for (const Mode mode : {Mode::stream, Mode::graph}) {
    for (const char* right : {"serial", "forked", "copying", "own"}) {
      INFO(twins.at(twin_name(right, mode)).reason);
      CHECK(twins.at(twin_name(right, mode)).passed);
    }
    for (const char* wrong : {"late_join", "unjoined", "own_unjoined", "after_join"})
      CHECK_FALSE((twins.at(twin_name(wrong, mode)).passed ||
                   twins.at(twin_name(wrong, mode)).unavailable));
  }
  for (const char* twin : {"unjoined_stream", "own_unjoined_graph", "after_join_stream"})
    CHECK_CONTAINS(twins.at(twin).reason, "a branch was never joined");
  CHECK_CONTAINS(twins.at("own_unjoined_graph").reason, "affine");
  const CaseRecord record = read_case_record(scratch / "run/cases/branches-8.h5");
  CHECK(record.graphs.at("serial_graph").edges == 3);
  CHECK(record.graphs.at("own_graph").edges == 4);
  CHECK(record.graphs.at("copying_graph").nodes == 6);
  CHECK(find_named(record.steps, "own_stream")->series.size() == 2);
  CHECK(find_named(record.twins, "own_stream")->unblocked_rounds < 3);
}

TEST_CASE("a capture gives its nodes and edges and CUPTI's records keep them") {
  const auto device = open_first();
  const DeviceMemory memory = device->allocate(4);
  const Launch launch = diamonds(2, memory.get(), 20'000);
  device->enqueue(launch);
  const Profiler profiler = device->attach_profiler().value();
  Graph graph = device->capture(launch);
  CHECK(graph.record.nodes == 8);
  CHECK(graph.record.edges == 9);
  REQUIRE(graph.record.kernels.size() == 1);
  const KernelLaunch& kernel = graph.record.kernels[0];
  CHECK_CONTAINS(kernel.name, "spin_for(long)");
  CHECK(kernel.nodes == 6);
  CHECK(kernel.registers > 0);
  CHECK(kernel.grid == std::array<std::int64_t, 3>{1, 1, 1});

  graph.shape.replays = replay_once(profiler, graph);
  const TraceCheck check = check_replays(graph.record, graph.shape);
  CHECK(check.breaches().empty());
  CHECK(check.warnings.empty());
  const CallFigures call = typical_call(graph.shape, graph.shape.replays).value();
  CHECK(call.critical_path.size() == 6);
  CHECK(call.critical_path_us > 159);
  CHECK(call.side_by_side_us > 40);
}

TEST_CASE("lines that persist are evicted too and one variant's window is not another's") {
  const auto device = open_first();
  const bool simulated = device->info().simulated;
  const std::size_t bytes = device->info().cache_bytes / 6 / 256 * 256;
  int most_bytes = 0;
  cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxPersistingL2CacheSize, device->info().index);
  if (most_bytes == 0) {
    WARN("this device has no persisting lines");
    return;
  }
  const DeviceMemory from = device->allocate(bytes);
  const DeviceMemory to = device->allocate(bytes);
  const Subject cold{
      .call = device->copy_candidates(to.get(), from.get(), bytes).at(simulated ? 1 : 0),
      .cold = true};
  bool on_side = false;
  const auto window_bytes = [&](std::optional<std::size_t> set = {}) {
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = {from.get(), set.value_or(0), 1, cudaAccessPropertyPersisting,
                                cudaAccessPropertyStreaming};
    device->enqueue(on_cuda([&](CudaStream& given) {
      CudaStream& stream = on_side ? given.fork() : given;
      if (set) cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
      cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
      given.join(stream);
    }));
    return value.accessPolicyWindow.num_bytes;
  };
  cuda_check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, most_bytes), "cudaDeviceSetLimit");
  untimed_call(*device, cold);
  const double plain_us = least_time_us(*device, cold, 11);
  device->serve("pinning");
  window_bytes(bytes);
  untimed_call(*device, cold);
  CHECK(least_time_us(*device, cold, 11) > 0.93 * plain_us);
  on_side = true;
  CHECK(window_bytes(bytes) == bytes);
  device->serve("other");
  CHECK(window_bytes() == 0);
  on_side = false;
  CHECK(window_bytes() == 0);
  device->serve("pinning");
  CHECK(window_bytes() == bytes);
  device->serve("");
  cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0);
}

// A benchmark, which runs only if it is named.
TEST_CASE("what a large graph costs", "[.cost]") {
  const auto device = open_first();
  const DeviceMemory memory = device->allocate(4);
  const Profiler profiler = device->attach_profiler().value();
  fmt::print(
      "| nodes | reading it | checking 21 replays | storing them | verifying them | all, in ms "
      "|\n");
  for (const int nodes : {2500, 10'000, 40'000}) {
    const Launch launch = diamonds(nodes / 4, memory.get(), 0);
    device->capture(launch);  // This makes the side streams.
    std::vector<double> times_ms;
    const auto timed = [&](const Call& work) {
      const std::int64_t start_ns = now_ns();
      work();
      times_ms.push_back(elapsed_us(start_ns) / 1e3);
    };
    Graph graph;
    timed([&] { graph = device->capture(launch); });
    times_ms[0] -= (graph.record.capture_us + graph.record.instantiate_us) / 1e3;
    std::vector<NodeTime> times = replay_once(profiler, graph);
    for (; graph.record.replays < 21; ++graph.record.replays) {
      for (NodeTime& time : times) time.call = graph.record.replays;
      graph.shape.replays.insert(graph.shape.replays.end(), times.begin(), times.end());
    }
    graph.shape.stream_calls = graph.shape.replays;
    graph.shape.twin = "large_graph";
    const CaseRecord record{.twins = {{"large_graph"}}, .graphs = {{"large_graph", graph.record}}};
    const auto check = [&](const CapturedGraph& shape) {
      CHECK(check_replays(graph.record, shape).breaches().empty());
      CHECK(typical_call(shape, shape.replays)->critical_path_us > 0);
    };
    const Scratch scratch;
    timed([&] { check(graph.shape); });
    timed([&] { write_case_file(scratch / "case.h5", record, {.captures = {graph.shape}}); });
    timed([&] {
      const CaseTraces stored = read_case_traces(temporary_path(scratch / "case.h5"));
      require_graphs(record, stored.captures);
      check(stored.captures.at(0));
    });
    times_ms.push_back(times_ms[0] + times_ms[1] + times_ms[2] + times_ms[3]);
    fmt::print("| {} | {:.0f} |\n", nodes, fmt::join(times_ms, " | "));
  }
}

}  // namespace kernelproof::test
