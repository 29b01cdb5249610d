// The built-in kernels on any CUDA device: the host model in CI, and a real GPU from the GPU
// bundle.
#include <kernelproof/random.hpp>
#include <kernelproof/workloads.hpp>

#include "tests/cuda/first_device.hpp"
#include "tests/support/gated.hpp"
#include "tests/support/hard_rows.hpp"

namespace kernelproof::test {

TEST_CASE("CUDA row kernels are right at every width that has a kernel of its own") {
  const auto device = open_first();
  const bool simulated = device->info().simulated;
  for (const std::int64_t cols :
       {16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 50260}) {
    const std::size_t rows = simulated && cols > 2048 ? 3 : 13;
    check_softmax(*device, std::vector(rows, cols), !simulated);
    check_softmax(*device, std::vector(rows, cols - 3), !simulated);
    if (!simulated || cols <= 2048) check_narrow_softmax(*device, std::vector(rows, cols - 3));
  }
  for (const std::int64_t cols : {1, 1000, 781}) {
    check_softmax(*device, std::vector(8 * device->info().sms + 1, cols), !simulated);
  }
}

TEST_CASE("CUDA schedules agree on ragged rows and on rows longer than the grid") {
  const auto device = open_first();
  const bool simulated = device->info().simulated;
  check_softmax(*device, {5, simulated ? 70'001 : 9'000'001, 1024, 3000});
  Random random(6);
  for (int trial = 0; trial < (simulated ? 2 : 20); ++trial) {
    std::vector<std::int64_t> lengths(2 + random.below(simulated ? 12 : 600));
    for (std::int64_t& length : lengths) {
      length = 1 + static_cast<std::int64_t>(random.below(64 << random.below(simulated ? 8 : 11)));
    }
    check_softmax(*device, lengths);
  }
}

TEST_CASE("wide CUDA rows are right when they are split or in clusters or read twice") {
  const auto device = open_first();
  const bool simulated = device->info().simulated;
  const std::size_t many = simulated ? 2 : device->info().sms + 1;
  for (const auto& lengths :
       std::vector<std::vector<std::int64_t>>{{20'001},
                                              {9, 16'000},
                                              std::vector<std::int64_t>(many, 50'257),
                                              {7, 262'144},
                                              {262'147}}) {
    check_softmax(*device, lengths, false);
    if (!simulated || lengths.back() < 100'000) check_narrow_softmax(*device, lengths);
  }
  for (const std::int64_t cols : {131'072, 262'144, 300'001}) {
    if (!simulated) check_softmax(*device, std::vector(many, cols), false);
    if (!simulated) check_narrow_softmax(*device, std::vector(many, cols));
  }
}

TEST_CASE("the CUDA dequantizers and encoders and convolutions pass their gates", "[layers]") {
  const auto device = open_first();
  const bool simulated = device->info().simulated;
  for (const auto& [workload, name] :
       {std::pair{dequantization(), "dequant-q4_k-5x768"},
        std::pair{dequantization(), "dequant-q6_k-7x768"},
        std::pair{batched_encoder(), simulated ? "encoder-2x19" : "encoder-9x1100"},
        std::pair{split_precision_terms(), simulated ? "terms-16x8" : "terms-136x72"}}) {
    for (const Variant& variant : workload.variants) {
      if (variant.backend != "cuda") continue;
      INFO(name << " " << variant.name);
      try {
        CHECK_THAT(failed_gates(*device, workload, name, variant), Catch::Matchers::Equals(""));
      } catch (const Unavailable& error) {
        WARN(error.what());
        CHECK_FALSE(simulated);
      }
    }
  }
}

// Slow on the host model, where it therefore runs once and without the sanitizers.
TEST_CASE("the CUDA encoders are batch-invariant across tiles of rows and of keys", "[long]") {
  const Workload workload = batched_encoder();
  for (const Variant& variant : workload.variants) {
    if (variant.backend == "cuda")
      CHECK_THAT(failed_gates(*open_first(), workload, "encoder-2x300", variant),
                 Catch::Matchers::Equals(""));
  }
}

}  // namespace kernelproof::test
