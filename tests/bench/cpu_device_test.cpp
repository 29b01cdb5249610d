#include "bench/devices/backends.hpp"

#include <omp.h>
#include <sched.h>

#include <kernelproof/cpu.hpp>
#include <kernelproof/random.hpp>

#include "bench/devices/cpu/memory.hpp"
#include "bench/protocol/measure.hpp"
#include "core/vectors/memory_loops.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

Launch on_cpu(const CpuLaunch& launch) {
  return [launch](Stream& stream) { launch(static_cast<CpuStream&>(stream)); };
}

}  // namespace

TEST_CASE("a checksum shows any flipped bit and any two swapped words") {
  Random random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<std::byte> bytes(8 + random.below(300));
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.next());
    const std::uint64_t sum = checksum(bytes, 0);
    std::vector<std::byte> changed = bytes;
    changed[random.below(bytes.size())] ^= std::byte{1} << random.below(8);
    REQUIRE(checksum(changed, 0) != sum);
    std::swap_ranges(bytes.begin(), bytes.begin() + 4,
                     bytes.begin() + 4 * (1 + random.below(bytes.size() / 4 - 1)));
    REQUIRE(checksum(bytes, 0) != sum);
  }
}

TEST_CASE("a CPU graph runs its kernels in order and its opaque nodes outside any region") {
  const auto device = open_cpu(0, 2);
  std::vector<int> seen;
  const Graph graph = device->capture(on_cpu([&](CpuStream& stream) {
    for (const int writer : {1, 0, 1}) {
      stream.launch([&seen, writer](const Worker& worker) {
        if (worker.index() == writer) seen.push_back(writer);
      });
    }
    stream.launch_opaque([&] { seen.push_back(10 + omp_in_parallel()); });
  }));
  graph.replay();
  CHECK(seen.empty());
  device->synchronize();
  CHECK(seen == std::vector{1, 0, 1, 10});
  CHECK(graph.record.nodes == 4);
  CHECK(graph.record.kernel_nodes == 3);
}

TEST_CASE("a CPU runs branches in order and its graph has their edges") {
  const auto device = open_cpu(0, 1);
  std::string seen;
  const auto say = [&](CpuStream& on, char letter) {
    on.launch([&seen, letter](const Worker&) { seen += letter; });
  };
  const Launch nested = on_cpu([&](CpuStream& stream) {
    say(stream, 'a');
    CpuStream& side = stream.fork();
    CpuStream& inner = side.fork();
    say(inner, 'b');
    say(side, 'c');
    side.join(inner);
    say(stream, 'd');
    stream.join(side);
    say(stream, 'e');
  });
  const Graph graph = device->capture(nested);
  device->enqueue(nested);
  graph.replay();
  device->enqueue(nested);
  device->synchronize();
  CHECK(seen == "abcdeabcdeabcde");
  std::string edges;
  for (const GraphEdge& edge : graph.shape.edges)
    edges += {seen[edge.producer], seen[edge.consumer], ' '};
  CHECK(edges == "ab ac ad be ce de ");

  const Launch many = on_cpu([&](CpuStream& stream) {
    for (int i = 0; i < 100; ++i) {
      CpuStream& side = stream.fork();
      say(side, 'f');
      stream.join(side);
    }
  });
  CHECK(device->capture(many).record.edges == 99);
}

TEST_CASE("work that the given stream does not wait for is refused however it branches") {
  const auto device = open_cpu(0, 1);
  const auto refusal = [&](const CpuLaunch& launch) {
    return input_error([&] { device->enqueue(on_cpu(launch)); });
  };
  const auto work = [](CpuStream& on) { on.launch([](const Worker&) {}); };
  CHECK_CONTAINS(refusal([&](CpuStream& stream) { work(stream.fork()); }), "never joined");
  CHECK_CONTAINS(refusal([&](CpuStream& stream) {
                   CpuStream& side = stream.fork();
                   stream.join(side);
                   work(side);
                 }),
                 "never joined");
  CHECK_CONTAINS(refusal([&](CpuStream& stream) {
                   CpuStream& side = stream.fork();
                   CpuStream& inner = side.fork();
                   work(inner);
                   stream.join(side);
                   side.join(inner);
                 }),
                 "never joined");
  CHECK_CONTAINS(refusal([](CpuStream& stream) { stream.fork().step("late"); }), "side stream");
  CHECK_NOTHROW(device->enqueue(on_cpu([&](CpuStream& stream) {
    CpuStream& side = stream.fork();
    work(side);
    CpuStream& inner = side.fork();
    work(inner);
    stream.join(inner);
  })));
}

TEST_CASE("each CPU worker is pinned to one CPU") {
  const auto device = open_cpu(0, 0);
  std::vector<int> allowed(device->info().threads);
  device->enqueue(on_cpu([&](CpuStream& stream) {
    stream.launch([&](const Worker& worker) {
      cpu_set_t set;
      sched_getaffinity(0, sizeof(set), &set);
      allowed[worker.index()] = CPU_COUNT(&set);
    });
  }));
  device->synchronize();
  CHECK(allowed == std::vector(allowed.size(), 1));
}

TEST_CASE("every candidate for the copy baseline copies all bytes") {
  const auto device = open_cpu(0, 2);
  constexpr std::size_t bytes = 100'003;
  const DeviceMemory from = device->allocate(bytes);
  const DeviceMemory to = device->allocate(bytes);
  for (std::size_t i = 0; i < bytes; ++i) from.get()[i] = static_cast<std::byte>(1 + i % 251);
  for (const Call& copy : device->copy_candidates(to.get(), from.get(), bytes)) {
    device->fill(to.get(), std::byte{0}, bytes);
    copy();
    device->synchronize();
    CHECK(std::equal(to.get(), to.get() + bytes, from.get()));
  }
}

TEST_CASE("a measurement restores before each single call and before its batch") {
  const auto device = open_cpu(0, 1);
  std::string events;
  const Subject subject{
      .call = [&] { events += 'c'; }, .restore = [&](double) { events += 'r'; }, .batch = 3};
  CHECK(measure(*device, subject).size() == 5);
  CHECK(events == "rcrcrcrccc");
}

}  // namespace kernelproof::test
