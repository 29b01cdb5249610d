// The terms, encoder and dequant workloads, and their gates against planted faults.
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>

#include <kernelproof/workloads.hpp>

#include "bench/devices/backends.hpp"
#include "kernels/encoder/cpu/network.hpp"
#include "kernels/terms/cpu/network.hpp"
#include "tests/support/gated.hpp"
#include "tests/support/runs.hpp"

namespace kernelproof::test {
namespace {

std::string failures(const Workload& workload, const std::string& name, const Variant& variant,
                     int threads = 3) {
  return failed_gates(*open_cpu(0, threads), workload, name, variant);
}

std::string terms_failures(const std::string& layer_name,
                           const std::function<void(terms::Layer&)>& spoil) {
  return failures(split_precision_terms(), "terms-16x8", cpu_variant("spoiled", [&](Setup& setup) {
                    std::vector<terms::Layer> layers = terms::bind_layers(setup);
                    spoil(*find_named(layers, layer_name));
                    return prepare_network(setup, layers, terms::Form::stacked);
                  }));
}

void each_row(terms::Layer& layer, const std::function<void(float* high, float* low)>& change) {
  for (std::size_t at = 0; at < layer.stacked.values.size(); at += layer.stacked.columns) {
    change(&layer.stacked.values[at], &layer.stacked.values[at + layer.outputs]);
  }
}

std::string encoder_failures(encoder::Attention attention, encoder::Masking masking) {
  return failures(batched_encoder(), "encoder-3x40", cpu_variant("spoiled", [=](Setup& setup) {
                    return prepare_encoder(setup, attention, masking);
                  }));
}

}  // namespace

TEST_CASE("the networks and the tuned dequantizers pass on every instruction set") {
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    for (const auto& [workload, name] : {std::pair{split_precision_terms(), "terms-24x8"},
                                         std::pair{batched_encoder(), "encoder-3x45"},
                                         std::pair{dequantization(), "dequant-q4_k-3x512"},
                                         std::pair{dequantization(), "dequant-q6_k-3x512"}}) {
      for (const Variant& variant : workload.variants) {
        if (variant.backend == "cpu" && !variant.vendor)
          CHECK(failures(workload, name, variant).empty());
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_CASE("both attentions are batch-invariant across several tiles of keys") {
  const Workload workload = batched_encoder();
  for (const Variant& variant : workload.variants) {
    if (variant.backend == "cpu") CHECK(failures(workload, "encoder-3x1100", variant, 2).empty());
  }
}

TEST_CASE("a leaking padding mask and an off-by-one subsampled length are caught") {
  const auto attention = GENERATE(encoder::Attention::manual, encoder::Attention::flash);
  CHECK_CONTAINS(encoder_failures(attention, {.visible =
                                                  [](std::int64_t length, std::int64_t steps) {
                                                    return std::min(length + 1, steps);
                                                  }}),
                 "batch_invariance: utterance 1");
  CHECK_CONTAINS(encoder_failures(
                     attention, {.subsampled = [](std::int64_t length) { return length / 2 + 1; }}),
                 "lengths: encoded_lengths");
}

TEST_CASE("a dropped lo term and swapped halves are caught") {
  const auto drop_stacked = [](terms::Layer& layer) {
    each_row(layer, [&](float*, float* low) { std::fill_n(low, layer.outputs, 0); });
  };
  CHECK_CONTAINS(terms_failures("conv4", drop_stacked), "forms_agree: conv4");
  const std::string from_both = terms_failures("conv7", [&](terms::Layer& layer) {
    drop_stacked(layer);
    std::ranges::fill(layer.separate[1].values, 0);
  });
  CHECK(from_both.starts_with("reference: conv7: its PSNR"));
  // Their sum is the same, so only the terms themselves show this.
  CHECK_CONTAINS(terms_failures("up10",
                                [](terms::Layer& layer) {
                                  each_row(layer, [&](float* high, float* low) {
                                    std::swap_ranges(high, high + layer.outputs, low);
                                  });
                                }),
                 "forms_agree: up10.terms");
}

TEST_CASE("one wrong bit of a dequantized value is caught") {
  const Workload workload = dequantization();
  const Variant spoiled = cpu_variant("spoiled", [&](Setup& setup) -> CpuLaunch {
    return [launch = workload.variants[1].prepare(setup),
            values = setup.data<float>("values")](CpuStream& stream) {
      launch(stream);
      stream.launch(1, [=](const Worker&) { values[300] = std::nextafter(values[300], 0.0F); });
    };
  });
  CHECK_CONTAINS(failures(workload, "dequant-q6_k-2x256", spoiled), "element 300 at [1, 44]");
}

TEST_CASE("the three workloads are timed as twins and stored and verified") {
  const Scratch scratch;
  const Outcome run = execute(short_run(scratch) +
                              Words{"--case", "terms-16x16", "--case", "encoder-2x30", "--case",
                                    "dequant-q4_k-4x256", "--case", "dequant-q5_1-2x32"});
  CHECK(run.code == 0);
  CHECK_CONTAINS(run.out, "up9 2x2/2 transposed to 4x4 64 to 32 2 0 0");
  CHECK_CONTAINS(run.out, "layers whose two forms differ: 0 of 12");
  const Outcome verified =
      execute({"kernelproof", "verify", scratch / "run", "--strict", "--json"});
  CHECK(verified.code == 0);
  CHECK(verified.json().at("outputs_rechecked").integer() >= 28);
}

}  // namespace kernelproof::test
