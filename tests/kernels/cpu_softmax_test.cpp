#include <hwy/targets.h>

#include <kernelproof/random.hpp>

#include "bench/devices/backends.hpp"
#include "kernels/softmax/cpu/row_math.hpp"
#include "tests/support/hard_rows.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {

TEST_CASE("CPU kernels are right for small probabilities on every instruction set") {
  const auto device = open_cpu(0, 0);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const std::int64_t cols :
         {1, 3, 8, 16, 17, 64, 128, 255, 257, 781, 1024, 1025, 4160, 50257}) {
      const std::vector lengths(cols < 300 ? 37 : 13, cols);
      check_softmax(*device, lengths);
      check_narrow_softmax(*device, lengths);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("CPU kernels are right on ragged rows with any number of workers") {
  Random random(4);
  for (const int threads : {1, 2, 5}) {
    const auto device = open_cpu(0, threads);
    check_softmax(*device, {300'000});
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
