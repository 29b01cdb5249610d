#include <algorithm>
#include <memory>

#include "analysis/parity/dumps.hpp"
#include "cli/command.hpp"
#include "cli/text/figures_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_notes = 10;

struct TensorsOptions {
  std::string reference;
  std::string actual;
  bool exact = false;
  double atol = NAN;
  double rtol = NAN;
  double min_psnr_db = NAN;
  std::string rules;
};

std::string dumps_text(const DumpComparison& found) {
  std::string text = figures_table(found.lines) + failures_text(found.lines);
  const std::size_t notes = found.not_compared.size();
  for (std::size_t i = 0; i < std::min(notes, max_notes); ++i)
    text += note_text("not compared: " + found.not_compared[i]);
  if (notes > max_notes)
    text +=
        note_text(fmt::format("{} more were not compared, which --json lists", notes - max_notes));
  const TensorFigures* failed = first_failed(found.lines);
  if (failed == nullptr)
    return text + styled(found.lines.size() == 1
                             ? "The tensor passes.\n"
                             : fmt::format("All {} tensors pass.\n", found.lines.size()),
                         Style::good);
  return text +
         styled(wrapped(fmt::format("{} of {} fail. The first is {}.",
                                    std::ranges::count(found.lines, false, &TensorFigures::passed),
                                    found.lines.size(), failed->name),
                        0, 0),
                Style::bad);
}

int gate_tensors(const Program& program, const TensorsOptions& options) {
  const Criterion criterion =
      make_criterion(options.exact, options.atol, options.rtol, options.min_psnr_db);
  if (!options.rules.empty() && (criterion.exact || criterion.tolerance || criterion.min_psnr_db)) {
    throw InputError(
        "--rules takes the place of --exact, --atol, --rtol and --min-psnr; end it with a rule "
        "that matches *");
  }
  const DumpComparison found =
      compare_dumps(options.reference, options.actual,
                    options.rules.empty() ? Rules(criterion) : Rules(options.rules));
  const TensorFigures* failed = first_failed(found.lines);
  Json::Array tensors;
  for (const TensorFigures& line : found.lines) tensors.push_back(figures_json(line));
  print(!program.json
            ? dumps_text(found)
            : Json(Json::Object{{"tensors", tensors},
                                {"first_failure", failed != nullptr ? Json(failed->name) : Json()},
                                {"not_compared", to_json(found.not_compared)}})
                  .dump());
  return failed != nullptr ? exit_code::failed : exit_code::ok;
}

}  // namespace

Command gate_tensors_command() {
  const auto options = std::make_shared<TensorsOptions>();
  constexpr auto required = Option::Use::required;
  return {
      "gate tensors",
      "Compare two files or folders of tensors, and name the first that differs",
      {"gate tensors pytorch-dumps my-dumps", "gate tensors expected.npy actual.f16 --min-psnr 60",
       "gate tensors a.safetensors b.h5 --rules rules.json"},
      {{"REFERENCE", "PATH", "A .npy, .safetensors, .h5 or raw file, or a folder of them",
        set_text(options->reference), required},
       {"ACTUAL", "PATH", "The same, to be held against it", set_text(options->actual), required},
       {"--exact", "", "Every bit must agree", &options->exact},
       {"--atol", "X", "Allow this absolute error (default: by type)",
        set_non_negative(options->atol)},
       {"--rtol", "X", "And this share of the reference; if one is given, the other is 0",
        set_non_negative(options->rtol)},
       {"--min-psnr", "DB", "Pass at this PSNR", set_non_negative(options->min_psnr_db)},
       {"--rules", "FILE",
        R"(JSON: {"rules": [{"match": "*.attn", "atol": 0.01}], "names": {"ref.*": "my.*"}})",
        set_text(options->rules)}},
      [options](const Program& program) { return gate_tensors(program, *options); }};
}

}  // namespace kernelproof
