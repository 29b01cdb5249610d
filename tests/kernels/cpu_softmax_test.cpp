#include <kernelproof/random.hpp>

#include "bench/devices/backends.hpp"
#include "kernels/softmax/cpu/row_math.hpp"
#include "tests/support/hard_rows.hpp"
#include "tests/support/instruction_sets.hpp"

namespace kernelproof::test {

TEST_CASE("CPU kernels are right for small probabilities on every instruction set") {
  const auto device = open_cpu(0, 0);
  on_each_instruction_set([&] {
    for (const std::int64_t cols :
         {1, 3, 8, 16, 17, 64, 128, 255, 257, 781, 1024, 1025, 4160, 50257}) {
      const std::vector lengths(cols < 300 ? 37 : 13, cols);
      check_softmax(*device, lengths);
      check_narrow_softmax(*device, lengths);
    }
  });
}

TEST_CASE("CPU kernels are right on ragged rows with any number of workers") {
  Random random(4);
  for (const int threads : {1, 2, 5}) {
    const auto device = open_cpu(0, threads);
    check_softmax(*device, {300'000});
    check_narrow_softmax(*device, {30'001, 30'001, 30'001});
    for (int trial = 0; trial < 4; ++trial) {
      std::vector<std::int64_t> lengths(2 + random.below(30));
      for (std::int64_t& length : lengths) {
        length = 1 + static_cast<std::int64_t>(random.below(2 << random.below(16)));
      }
      check_softmax(*device, lengths);
      check_narrow_softmax(*device, lengths);
    }
  }
}

TEST_CASE("workers that share rows give the bits of one worker") {
  const std::int64_t cols = GENERATE(1, 1024, 5003);
  Random random(6);
  std::vector<float> input(3 * cols);
  for (float& x : input) x = random.uniform(-8, 8);
  const std::vector<std::int64_t> offsets = {0, cols, 2 * cols, 3 * cols};
  std::vector<float> alone(input.size());
  std::vector<float> partials(30);
  const auto& math = std::get<0>(softmax::row_math());
  softmax::Rows rows{input.data(), alone.data(), offsets.data(), 3, cols, 3 * cols};
  math.any_rows(rows, {0, 3}, nullptr);
  for (const int threads : {2, 4}) {
    std::vector<float> shared(input.size());
    rows.output = shared.data();
    const auto device = open_cpu(0, threads);
    device->enqueue([&](Stream& stream) {
      static_cast<CpuStream&>(stream).launch([&](const Worker& worker) {
        math.shared_rows(rows, worker, rows.output, partials.data());
      });
    });
    device->synchronize();
    CHECK(shared == alone);
  }
}

TEST_CASE("CPU schedules give the same bits whether or not a case fits in the cache") {
  const auto device = open_cpu(0, GENERATE(1, 3));
  const_cast<DeviceInfo&>(device->info()).cache_bytes = 1;
  check_softmax(*device, {3, 9000, 1024, 70'000, 2049, 36'864, 4096, 1, 20'000});
}

TEST_CASE("writing past the cache changes no bit") {
  struct alignas(64) Block {
    std::array<float, 1505> values{};
  };
  Block input;
  Block through;
  Block past;
  Block kept;
  Random random(5);
  for (float& x : input.values) x = random.uniform(-8, 8);
  const auto& math = std::get<0>(softmax::row_math());
  softmax::Rows rows{input.values.data(), through.values.data(), nullptr, 5, 301, 1505};
  math.pipelined(rows, {0, 5}, kept.values.data());
  rows.output = past.values.data();
  math.pipelined_past_cache(rows, {0, 5}, kept.values.data());
  CHECK(past.values == through.values);
  CHECK(past.values.back() > 0);
}

}  // namespace kernelproof::test
