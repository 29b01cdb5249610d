#include <algorithm>
#include <memory>

#include "analysis/parity/dumps.hpp"
#include "cli/command.hpp"
#include "cli/text/figures_text.hpp"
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
  std::string control;
  std::string dtype;
};

std::string advice_text(const DumpComparison& found) {
  constexpr std::size_t most_jumps = 3;
  std::vector<std::string> jumps;
  for (const ErrorJump& jump : found.jumps) {
    if (jumps.size() < most_jumps)
      jumps.push_back(fmt::format("at {} ({:.0f} times any before it)", jump.name, jump.ratio));
  }
  const std::string finding =
      jumps.empty()
          ? "The error jumps at no tensor: it may be rounding, or be there from the first."
          : fmt::format("The error jumps {}.", fmt::join(jumps, ", and "));
  return finding +
         " To tell a bug from rounding, give --control a known-good run at your side's precision.";
}

Document verdict_view(const DumpComparison& found, bool has_control) {
  if (found.first_failure.empty()) {
    return Document().paragraph(found.lines.size() == 1
                                    ? "The tensor passes."
                                    : fmt::format("All {} tensors pass.", found.lines.size()),
                                Style::good);
  }
  const auto failures =
      std::ranges::count(found.lines, false, &TensorFigures::passed) - std::ssize(found.unread);
  if (failures == 0) return {};
  std::string text = fmt::format(
      "{} of {} fail. The first is {}{}.", failures, found.lines.size(), found.first_failure,
      failures > 1 && !found.order_is_stated ? ", in the order that the names suggest" : "");
  if (!found.error_places.empty()) text += fmt::format(" Its errors lie {}.", found.error_places);
  const bool may_be_rounding =
      !has_control && failures > 1 &&
      std::ranges::count_if(found.lines, [](auto& line) { return line.relative_l2 > 0; }) > 1;
  return Document()
      .paragraph(text, Style::bad)
      .paragraph(may_be_rounding || (failures > 1 && !found.jumps.empty()) ? advice_text(found)
                                                                           : "");
}

Document dumps_view(const DumpComparison& found, bool has_control) {
  Document text;
  text.table(figures_table(found.lines)).add(failures_view(found.lines));
  const std::size_t notes = found.not_compared.size();
  for (std::size_t i = 0; i < std::min(notes, max_notes); ++i)
    text.note("not compared: " + found.not_compared[i]);
  if (notes > max_notes)
    text.note(fmt::format("{} more were not compared, which --json lists", notes - max_notes));
  for (const std::string& warning : found.warnings) text.note(warning);
  return text.add(verdict_view(found, has_control));
}

Json dumps_json(const DumpComparison& found) {
  Json::Array tensors;
  for (const TensorFigures& line : found.lines) tensors.push_back(figures_json(line));
  Json::Array jumps;
  for (const ErrorJump& jump : found.jumps)
    jumps.emplace_back(Json::Object{{"name", jump.name}, {"ratio", jump.ratio}});
  return Json::Object{
      {"tensors", tensors},
      {"first_failure", found.first_failure.empty() ? Json() : Json(found.first_failure)},
      {"error_places", found.error_places},
      {"error_jumps", jumps},
      {"unread", to_json(found.unread)},
      {"not_compared", to_json(found.not_compared)},
      {"warnings", to_json(found.warnings)}};
}

Severity gate_tensors(const Program& program, const TensorsOptions& options) {
  const Criterion criterion =
      make_criterion(options.exact, options.atol, options.rtol, options.min_psnr_db);
  if (!options.rules.empty() && !criterion.is_default()) {
    throw InputError(
        "--rules takes the place of --exact, --atol, --rtol and --min-psnr; end it with a rule "
        "that matches *");
  }
  if (!options.control.empty() && !criterion.is_default())
    throw InputError(
        "--control takes the place of --exact, --atol, --rtol and --min-psnr; --rules can give "
        "some tensors those");
  Rules rules = options.rules.empty() ? Rules(criterion) : Rules(options.rules);
  if (!options.dtype.empty()) with_context("--dtype", [&] { rules.set_byte_type(options.dtype); });
  const DumpComparison found =
      compare_dumps(options.reference, options.actual, options.control, rules);
  return deliver(program, findings_of(found), dumps_view(found, !options.control.empty()),
                 dumps_json(found));
}

}  // namespace

Command gate_tensors_command() {
  const auto options = std::make_shared<TensorsOptions>();
  return {"gate tensors",
          "Compare two files or folders of tensors, and name the first that differs",
          {"gate tensors pytorch-dumps my-dumps", "gate tensors float32 mine --control bf16",
           "gate tensors expected.npy actual.f16 --min-psnr 60",
           "gate tensors a.safetensors b.h5 --rules rules.json"},
          {required({"REFERENCE", "PATH",
                     "A .npy, .npz, .safetensors, .pt, .h5 or raw file, or a folder of them",
                     &options->reference}),
           required({"ACTUAL", "PATH", "The same, to be held against it", &options->actual}),
           {"--control", "PATH",
            "A known-good run at ACTUAL's precision, which shows what rounding does",
            &options->control},
           {"--exact", "", "Every bit must agree", &options->exact},
           {"--atol", "X", "Allow this absolute error (default: by type)", &options->atol},
           {"--rtol", "X", "And this share of the reference; if one is given, the other is 0",
            &options->rtol},
           {"--min-psnr", "DB", "Pass at this PSNR", &options->min_psnr_db},
           {"--dtype", "TYPE",
            "The type of NumPy arrays of one byte that state none, such as float8_e4m3fn or int4",
            &options->dtype},
           {"--rules", "FILE",
            R"(JSON: {"rules": [{"match": "*.attn", "atol": 0.01}], "names": {"ref.*": "my.*"}})",
            &options->rules}},
          [options](const Program& program) { return gate_tensors(program, *options); }};
}

}  // namespace kernelproof
