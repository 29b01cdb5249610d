#include <algorithm>
#include <memory>
#include <optional>

#include "analysis/parity/weights.hpp"
#include "cli/command.hpp"
#include "cli/text/figures_text.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/run/output_guard.hpp"

namespace kernelproof {
namespace {

struct QuantOptions {
  std::string file;
  std::string ggml;
  std::vector<std::string> tensors;
  std::vector<std::int64_t> experts;
  std::string dump;
};

void check_dump_request(const QuantOptions& options, const std::vector<WeightSelection>& chosen) {
  if (chosen.size() != 1)
    throw InputError(fmt::format(
        "--dump writes one tensor, but {} are chosen; name one with --tensor", chosen.size()));
  const std::string extension = lower_case(Path(options.dump).extension().string());
  if (extension == ".gguf" || extension == ".npy" || extension == ".safetensors" ||
      extension == ".h5") {
    throw InputError(
        fmt::format("--dump {}: it writes raw float32, so name a .f32 file", options.dump));
  }
  require_free_output("--dump", options.dump, {options.file, options.ggml});
}

std::vector<WeightResult> check_all(const QuantOptions& options,
                                    const std::vector<WeightSelection>& chosen) {
  std::vector<WeightResult> results;
  try {
    const quant::GgmlLibrary ggml(options.ggml);
    results.reserve(chosen.size());
    for (const WeightSelection& selection : chosen)
      results.push_back(check_weights(selection, ggml));
  } catch (const Unavailable& error) {
    throw InputError(fmt::format(
        "there is nothing to check against: {}; name your libggml-base with --ggml", error.what()));
  }
  return results;
}

std::string results_text(const std::vector<WeightSelection>& chosen,
                         const std::vector<WeightResult>& results) {
  Table rows = {
      {{"tensor"}, {}, {"type"}, {"shape"}, {"rows checked"}, {"differing"}, {"experts"}}};
  std::string failures;
  std::map<std::string, int> counts;
  for (std::size_t i = 0; const WeightResult& result : results) {
    const GgufTensor& tensor = chosen[i++].tensor;
    const bool judged =
        result.verdict == WeightVerdict::pass || result.verdict == WeightVerdict::fail;
    rows.push_back({{tensor.name},
                    judged ? verdict_cell(result.verdict == WeightVerdict::pass)
                           : Cell{to_json(result.verdict).text(), Style::warning},
                    {tensor.type_name},
                    {shape_text(tensor.shape)},
                    {std::to_string(result.rows)},
                    {std::to_string(result.differing)},
                    {fmt::format("{}", fmt::join(result.experts, ", "))}});
    if (!result.message.empty())
      failures += styled(wrapped(tensor.name + ": " + result.message, 2, 4), Style::bad);
    ++counts[to_json(result.verdict).text()];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, verdict));
  return table_text(rows, "lllrrrl") + failures + fmt::format("Tensors: {}.\n", list_text(parts));
}

Json results_json(const std::vector<WeightSelection>& chosen,
                  const std::vector<WeightResult>& results) {
  Json::Array tensors;
  Json first_failure;
  for (std::size_t i = 0; const WeightResult& result : results) {
    const GgufTensor& tensor = chosen[i++].tensor;
    tensors.emplace_back(Json::Object{{"name", tensor.name},
                                      {"verdict", to_json(result.verdict)},
                                      {"message", result.message},
                                      {"type", tensor.type_name},
                                      {"shape", to_json(tensor.shape)},
                                      {"experts", to_json(result.experts)},
                                      {"rows_checked", result.rows},
                                      {"differing", result.differing}});
    if (result.verdict == WeightVerdict::fail && first_failure.is<std::nullptr_t>())
      first_failure = tensor.name;
  }
  return Json::Object{{"tensors", tensors}, {"first_failure", first_failure}};
}

int gate_quant(const Program& program, const QuantOptions& options) {
  const std::vector<WeightSelection> chosen =
      select_weights(options.file, options.tensors, options.experts);
  const bool dumps = !options.dump.empty();
  if (dumps) check_dump_request(options, chosen);
  std::vector<WeightResult> results;
  if (!dumps || !options.ggml.empty()) {
    results = check_all(options, chosen);
  } else if (const std::string mismatch = type_mismatch(chosen[0]); !mismatch.empty()) {
    results = {{WeightVerdict::fail, mismatch}};
  }
  const auto count = [&](WeightVerdict verdict) {
    return std::ranges::count(results, verdict, &WeightResult::verdict);
  };
  Json json = results_json(chosen, results);
  std::string text = results.empty() ? "" : results_text(chosen, results);
  if (dumps && count(WeightVerdict::fail) == 0) {
    json["dumped_values"] = dump_weights(chosen[0], options.dump);
    text += fmt::format("wrote {}: {} float32 values\n", printable(options.dump),
                        json.at("dumped_values").integer());
  }
  print(program.json ? json.dump() : text);
  if (!dumps && count(WeightVerdict::pass) + count(WeightVerdict::fail) == 0)
    throw InputError("nothing was checked: no tensor has a quantized type that is supported");
  return count(WeightVerdict::fail) > 0 ? exit_code::failed : exit_code::ok;
}

}  // namespace

Command gate_quant_command() {
  const auto options = std::make_shared<QuantOptions>();
  constexpr auto repeated = Option::Use::repeated;
  const auto add_expert = [&experts = options->experts](const std::string& text) {
    Option{.target = &experts.emplace_back()}.set(text);
  };
  return {"gate quant",
          "Hold the dequantizers against your own ggml, on a GGUF file's tensors",
          {"gate quant model.gguf --ggml lib/libggml-base.so",
           "gate quant model.gguf --tensor blk.2.ffn_up_exps.weight:Q4_K --expert 7 --dump up.f32"},
          {required({"FILE", "FILE.gguf", "A model, or any of its shards", &options->file}),
           {"--ggml", "LIBRARY", "Your libggml-base (default: KERNELPROOF_GGML, or the system's)",
            &options->ggml},
           {"--tensor",
            "NAME[:TYPE]",
            "Only this tensor, which must have that type; may be repeated",
            &options->tensors,
            {},
            repeated},
           {"--expert",
            "N",
            "This expert (default: the first, a middle and the last); may be repeated",
            add_expert,
            {},
            repeated},
           {"--dump", "FILE", "Write the one tensor, or its named experts, as raw float32",
            &options->dump}},
          [options](const Program& program) { return gate_quant(program, *options); }};
}

}  // namespace kernelproof
