#include <algorithm>
#include <memory>

#include "analysis/summary/figures.hpp"
#include "analysis/summary/summary.hpp"
#include "cli/command.hpp"
#include "cli/text/figures_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/fields.hpp"
#include "driver/window/layer_trials.hpp"

namespace kernelproof {
namespace {

constexpr int max_timed_calls = 100'000;

struct LayersOptions {
  window::LayerRequest layers;
  RunOptions run;
  int timed_calls = 0;
};

using window::VariantResult;

std::string layer_of(const TensorFigures& line) { return line.name.substr(0, line.name.find('.')); }

std::string variant_text(const VariantResult& result) {
  std::string text = "\n" + styled(result.name, Style::bold) + "\n";
  if (result.trial.status != Status::pass) {
    return text +
           styled(wrapped((result.failed() ? "failed: " : "is unavailable: ") + result.trial.reason,
                          2, 4),
                  result.failed() ? Style::bad : Style::warning);
  }
  text += figures_table(result.lines) + failures_text(result.lines);
  Table rows = {{{"layer"}, {"device p10/med/p90, microseconds"}}};
  for (const MetricSummary& time : result.times)
    rows.push_back({{time.name}, {spread_text(time.value)}});
  if (!result.times.empty()) text += table_text(rows, "lr");
  const TensorFigures* failed = first_failed(result.lines);
  if (failed == nullptr) return text + styled("  Every layer passes.\n", Style::good);
  return text + styled(fmt::format("  The first layer that fails is {}{}.\n", layer_of(*failed),
                                   result.trial.steps_us.empty() ? "" : ", so no time is shown"),
                       Style::bad);
}

Json layers_json(const window::LayerCheck& check, bool chain, const DeviceInfo& device,
                 const std::vector<VariantResult>& results) {
  Json::Array tensors;
  Json variants;
  const TensorFigures* first = nullptr;
  for (const VariantResult& result : results) {
    for (const TensorFigures& line : result.lines)
      tensors.emplace_back(figures_json(line))["variant"] = result.name;
    const TensorFigures* failed = first_failed(result.lines);
    if (first == nullptr) first = failed;
    Json times = Json::Object{};
    for (const MetricSummary& time : result.times) times[time.name] = to_json(time.value);
    variants[result.name] =
        Json::Object{{"status", status_name(result.failed() ? Status::fail : result.trial.status)},
                     {"reason", result.trial.reason},
                     {"first_failing_layer", failed != nullptr ? Json(layer_of(*failed)) : Json()},
                     {"device_us", times}};
  }
  return Json::Object{{"case", check.spec.name},
                      {"chained", chain},
                      {"device", encode(device)},
                      {"tensors", tensors},
                      {"first_failure", first != nullptr ? Json(first->name) : Json()},
                      {"variants", variants}};
}

int gate_layers(const Program& program, LayersOptions& options) {
  options.run.child = this_program();
  const window::LayerTrials trials(program.workloads, options.layers, options.run);
  const window::LayerCheck& check = trials.check();
  const DeviceInfo& device = trials.device();
  if (!program.json) {
    print(wrapped(fmt::format("device  {}: {}", device_label(device), device_text(device)), 0, 8) +
          wrapped(
              fmt::format("gates   {}, {}, against {}: a PSNR of {:g} dB, and no error past {:g}% "
                          "of the peak",
                          check.spec.name, options.layers.chain ? "chained" : "each layer isolated",
                          options.layers.capture.empty() ? "float64" : options.layers.capture,
                          check.criterion.min_psnr_db.value_or(0),
                          100 * check.criterion.max_error_share),
              0, 8));
  }
  std::vector<VariantResult> results;
  for (const Variant* variant : trials.variants()) {
    results.push_back(trials.attempt(*variant, options.timed_calls));
    if (!program.json) print(variant_text(results.back()));
  }
  if (program.json) print(layers_json(check, options.layers.chain, device, results).dump());
  if (std::ranges::all_of(
          results, [](auto& result) { return result.trial.status == Status::unavailable; })) {
    throw ResourceError("nothing was checked: " + results[0].trial.reason);
  }
  return std::ranges::any_of(results, &VariantResult::failed) ? exit_code::failed : exit_code::ok;
}

}  // namespace

Command gate_layers_command() {
  const auto options = std::make_shared<LayersOptions>();
  window::LayerRequest& layers = options->layers;
  RunOptions& run = options->run;
  return {"gate layers",
          "Find the first layer of the window network that departs from its reference",
          {"gate layers --device vulkan", "gate layers --chain --time 21 enc0 enc1",
           "gate layers --model model.safetensors --capture capture.safetensors"},
          {{"LAYER",
            "NAME",
            "Only these layers: enc0 to enc4, and dec5 to dec0",
            &layers.layers,
            {},
            Option::Use::list},
           {"--case", "NAME", "window-<width>x<height> (default: the capture's grid, or 64x64)",
            &layers.case_name},
           {"--device", "DEVICE", "auto, cuda[:N] or vulkan[:N]", &run.device},
           {"--variant",
            "NAME",
            "Only this variant; may be repeated",
            &run.variants,
            {},
            Option::Use::repeated},
           {"--chain", "", "Give each layer the device's own earlier outputs", &layers.chain},
           {"--time",
            "N",
            "Also time each layer, over N calls",
            &options->timed_calls,
            {1, max_timed_calls}},
           {"--model", "FILE", "Weights, as .safetensors or .h5 (default: seeded)", &layers.model},
           {"--capture", "FILE", "Another pipeline's inputs and expected outputs", &layers.capture},
           {"--timeout", "SECONDS", "The time limit for one call", &run.timeout_s, positive}},
          [options](const Program& program) { return gate_layers(program, *options); }};
}

}  // namespace kernelproof
