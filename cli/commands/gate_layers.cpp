#include <algorithm>
#include <memory>

#include "analysis/summary/figures.hpp"
#include "analysis/summary/summary.hpp"
#include "cli/command.hpp"
#include "cli/text/figures_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/fields.hpp"
#include "driver/children/jobs.hpp"
#include "reference/window/layer_check.hpp"

namespace kernelproof {
namespace {

constexpr int max_timed_calls = 100'000;

struct LayersOptions {
  window::LayerRequest layers;
  RunRequest run;
  int timed_calls = 0;
};

struct VariantResult {
  std::string name;
  Trial trial;
  std::vector<TensorFigures> lines;
  std::vector<MetricSummary> times;  // Of each layer, and their sum within each call.

  bool failed() const { return trial.status == Status::fail || first_failed(lines) != nullptr; }
};

std::string layer_of(const TensorFigures& line) { return line.name.substr(0, line.name.find('.')); }

std::vector<MetricSummary> summarize_steps(const std::vector<Series>& steps) {
  std::vector<MetricSummary> times;
  std::vector<double> sums(steps.empty() ? 0 : steps[0].values.size());
  for (const Series& step : steps) {
    times.push_back({step.name, quantiles(step.values)});
    for (std::size_t call = 0; call < std::min(sums.size(), step.values.size()); ++call)
      sums[call] += step.values[call];
  }
  if (!steps.empty()) times.push_back({"sum", quantiles(sums)});
  return times;
}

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
  const auto workload = std::ranges::find(program.workloads, "window",
                                          [](const Workload& each) { return each.problem.name; });
  if (workload == program.workloads.end())
    throw InputError("this program has no window workload; use `kernelproof` itself");
  const Settings& settings = options.run.settings;
  const DeviceRequest request = parse_device_request(settings.device);
  const window::LayerCheck check = window::plan_layer_check(options.layers);
  std::vector<PlannedCase> planned = {{&*workload, check.spec}};
  apply_variant_filter(planned, options.run);
  const DeviceInfo device =
      choose_device(request, find_devices(request.backend, 0), wanted_backends(planned, settings))
          .info;
  std::vector<const Variant*> variants = select_variants(*workload, settings, device.backend);
  std::erase_if(variants,
                [&](const Variant* variant) { return variant->backend != device.backend; });
  if (variants.empty()) {
    throw ResourceError(
        fmt::format("these layers have no {} kernels; without a GPU, install lavapipe (Debian: "
                    "mesa-vulkan-drivers) and use --device vulkan",
                    device.backend));
  }
  require_memory(planned[0], settings, device);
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
  for (const Variant* variant : variants) {
    VariantResult& result = results.emplace_back(
        VariantResult{variant->name, run_trial(planned[0], *variant, check.inputs, device,
                                               options.timed_calls, options.run.timeout_s)});
    if (result.trial.status == Status::pass)
      result.lines = window::judge_layers(check, std::exchange(result.trial.outputs, {}));
    if (!result.failed()) result.times = summarize_steps(result.trial.steps_us);
    if (!program.json) print(variant_text(result));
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
  Settings& settings = options->run.settings;
  return {
      "gate layers",
      "Find the first layer of the window network that departs from its reference",
      {"gate layers --device vulkan", "gate layers --chain --time 21 enc0 enc1",
       "gate layers --model model.safetensors --capture capture.safetensors"},
      {{"LAYER", "NAME", "Only these layers: enc0 to enc4, and dec5 to dec0",
        append_to(layers.layers), Option::Use::list},
       {"--case", "NAME", "window-<width>x<height> (default: the capture's grid, or 64x64)",
        set_text(layers.case_name)},
       {"--device", "DEVICE", "auto (default), cuda[:N] or vulkan[:N]", set_text(settings.device)},
       {"--variant", "NAME", "Only this variant; may be repeated", append_to(settings.variants),
        Option::Use::repeated},
       {"--chain", "", "Give each layer the device's own earlier outputs", &layers.chain},
       {"--time", "N", "Also time each layer, over N calls",
        set_integer(options->timed_calls, 1, max_timed_calls)},
       {"--model", "FILE", "Weights, as .safetensors or .h5 (default: seeded)",
        set_text(layers.model)},
       {"--capture", "FILE", "Another pipeline's inputs and expected outputs",
        set_text(layers.capture)},
       {"--timeout", "SECONDS", "The time limit for each variant (default: 600)",
        set_positive(options->run.timeout_s)}},
      [options](const Program& program) { return gate_layers(program, *options); }};
}

}  // namespace kernelproof
