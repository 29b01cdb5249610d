// What must hold on any CUDA device. These run on the host model in CI, and on a real GPU from the
// GPU bundle.
#include <thread>

#include "tests/cuda/first_device.hpp"

namespace kernelproof::test {
namespace {

std::vector<std::byte> contents(Device& device, const DeviceMemory& memory, std::size_t bytes) {
  std::vector<std::byte> result(bytes);
  device.download(result, memory.get());
  return result;
}

}  // namespace

TEST_CASE("a large buffer is compared on the device, and any one changed byte shows") {
  const auto device = open_first();
  Tensor values(DType::u8, {70'001});
  GuardedBuffer buffer(*device, {"x", Role::input, DType::u8, values.shape()}, "");
  buffer.set_contents(values);
  buffer.reset();
  Tensor earlier = buffer.download();
  // Neither change on the host is noticed, so nothing of the buffer is brought there to compare.
  values.set(5, 1);
  earlier.set(5, 2);
  CHECK(buffer.input_damage().empty());
  CHECK(buffer.download().bytes().data() == earlier.bytes().data());
  values.set(5, 0);
  for (const int at : {0, 33'333, 70'000}) {
    device->fill(buffer.data() + at, std::byte{1}, 1);
    CHECK_CONTAINS(buffer.input_damage(), fmt::format("element {} of x is 1, not 0", at));
    CHECK(buffer.download().get(at) == 1);
    buffer.reset();
    CHECK(same_bits(buffer.download(), values));
  }
}

TEST_CASE("every CUDA copy baseline copies all bytes and can be timed cold behind a blocker") {
  const auto device = open_first();
  std::vector<std::byte> pattern(100'003);
  for (std::size_t i = 0; i < pattern.size(); ++i) pattern[i] = static_cast<std::byte>(1 + i % 251);
  const DeviceMemory from = device->allocate(pattern.size());
  const DeviceMemory to = device->allocate(pattern.size());
  device->upload(from.get(), pattern);
  for (const Call& copy : device->copy_candidates(to.get(), from.get(), pattern.size())) {
    device->fill(to.get(), std::byte{0}, pattern.size());
    CHECK(measure(*device, {.call = copy, .cold = true}).at(metric::device_single) > 0);
    CHECK(contents(*device, to, pattern.size()) == pattern);
  }
}

TEST_CASE("50 microseconds of spinning measure that although the host sleeps in mid-call") {
  const auto device = open_first();
  const auto call = [&] {
    device->enqueue(on_cuda([](CudaStream& stream) {
      launch_spin(stream, 25'000);
      std::this_thread::sleep_for(std::chrono::milliseconds(40));
      launch_spin(stream, 25'000);
    }));
  };
  untimed_call(*device, {.call = call});
  CHECK(time_on_device(*device, {.call = call}).was_held.value());
  const double time_us = least_time_us(*device, {.call = call}, 5);
  CHECK(time_us > 48);
  CHECK(time_us < (device->info().simulated ? 20'000 : 65));  // The model starts threads for each.
  CHECK(least_time_us(*device, {.call = call, .can_hold = false}, 1) > 30'000);
}

TEST_CASE("a copy that fits the cache is slower cold than warm") {
  const auto device = open_first();
  const bool simulated = device->info().simulated;
  const std::size_t bytes = device->info().cache_bytes / 6 / 256 * 256;
  const DeviceMemory from = device->allocate(bytes);
  const DeviceMemory to = device->allocate(bytes);
  const Call copy = device->copy_candidates(to.get(), from.get(), bytes).at(simulated ? 1 : 0);
  untimed_call(*device, {.call = copy});
  const double warm_us = least_time_us(*device, {.call = copy}, 21);
  CHECK(least_time_us(*device, {.call = copy, .cold = true}, 21) >
        warm_us * 1.05 + (simulated ? 40 : 0));
}

TEST_CASE("a CUDA capture runs nothing and freezes its arguments") {
  const auto device = open_first();
  const DeviceMemory memory = device->allocate(1);
  device->fill(memory.get(), std::byte{1}, 1);
  int value = 2;
  const Graph graph = device->capture(
      on_cuda([&](CudaStream& stream) { cudaMemsetAsync(memory.get(), value, 1, stream); }));
  value = 3;
  CHECK(contents(*device, memory, 1)[0] == std::byte{1});
  graph.replay();
  CHECK(contents(*device, memory, 1)[0] == std::byte{2});
  CHECK(graph.record.nodes == 1);
}

TEST_CASE("a refused capture leaves the device usable and CUPTI names the call") {
  const auto device = open_first();
  const auto capture = [&] {
    CHECK_THROWS_AS(device->capture(on_cuda([](CudaStream& on) { cudaStreamSynchronize(on); })),
                    Unavailable);
    device->recover();
  };
  capture();
  CHECK(device->capture(on_cuda([](CudaStream&) {})).record.nodes == 0);
  try {
    const std::string call = device->attach_profiler().value().find_refused_call(capture);
    CHECK(call == "cudaStreamSynchronize");
  } catch (const Unavailable& error) {
    WARN("CUPTI is unchecked: " << error.what());
    CHECK_FALSE(device->info().simulated);
  }
}

}  // namespace kernelproof::test
