#include <memory>

#include "analysis/verify/verify.hpp"
#include "cli/text/run_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/flat/flat_layout.hpp"

namespace kernelproof {

template <class Field>
void fields(Field&& field, FileFinding& r) {
  field("file", r.file);
  field("message", r.message);
}

template <class Field>
void fields(Field&& field, OutputErrors& r) {
  field("file", r.file);
  field("max_error", r.max_error);
  field("max_row_sum_error", r.max_row_sum_error);
}

namespace {

struct VerifyOptions {
  std::string path;
  std::string expect;
  bool strict = false;
};

Setter set_digest(std::string& target) {
  return [&target](const std::string& text) {
    target = lower_case(trim(text));
    if (target.size() == 64 && target.find_first_not_of("0123456789abcdef") == std::string::npos)
      return;
    throw InputError("expected a digest of 64 hexadecimal digits");
  };
}

Json verification_json(const Verification& found, bool ok) {
  return Json::Object{{"ok", ok},
                      {"digest", found.digest.empty() ? Json() : Json(found.digest)},
                      {"simulated", found.simulated},
                      {"verified_files", found.verified_files},
                      {"omitted_files", found.omitted_files},
                      {"traces_rechecked", found.traces_rechecked},
                      {"outputs_rechecked", found.outputs_rechecked},
                      {"problems", to_json(found.problems)},
                      {"obstacles", to_json(found.obstacles)},
                      {"unchecked", to_json(found.unchecked)},
                      {"warnings", to_json(found.warnings)},
                      {"recorded_failures", to_json(found.recorded_failures)},
                      {"weak", to_json(found.weak)},
                      {"proved", to_json(found.statement.proved)},
                      {"not_proved", to_json(found.statement.not_proved)},
                      {"outputs", to_json(found.outputs)}};
}

std::string outputs_table(const std::vector<OutputErrors>& outputs) {
  Table rows = {{{"output"}, {"max error"}, {"max row-sum error"}}};
  for (const OutputErrors& output : outputs) {
    rows.push_back({{output.file},
                    {fmt::format("{:.2e}", output.max_error)},
                    {fmt::format("{:.2e}", output.max_row_sum_error)}});
  }
  return outputs.empty() ? "" : table_text(rows, "lrr");
}

std::string verification_text(const Verification& found, bool ok) {
  std::string text;
  const auto add = [&](const char* label, const std::string& line, Style style) {
    text += styled(wrapped(fmt::format("{:<10} {}", label, line), 0, 11), style);
  };
  for (const FileFinding& problem : found.problems)
    add("PROBLEM", problem.file + ": " + problem.message, Style::bad);
  for (const FileFinding& obstacle : found.obstacles)
    add("not read", obstacle.file + ": " + obstacle.message, Style::warning);
  for (const std::string& failure : found.recorded_failures)
    add("failed", failure + ", as the run itself says", Style::warning);
  for (const std::string& reason : found.weak) add("weak", reason, Style::warning);
  for (const std::string& warning : found.warnings) add("warning", warning, Style::warning);
  if (found.simulated)
    add("warning", "simulated: true, so its times are not a GPU's", Style::warning);
  for (const std::string& item : found.unchecked) add("unchecked", item, Style::warning);
  add("checked",
      fmt::format("{} files hashed{}; {} outputs and {} traces judged again", found.verified_files,
                  found.omitted_files > 0 ? fmt::format(", {} omitted", found.omitted_files) : "",
                  found.outputs_rechecked, found.traces_rechecked),
      Style::plain);
  if (!found.digest.empty()) add("digest", found.digest, Style::plain);
  const std::string verdict =
      !found.problems.empty()    ? fmt::format("The evidence does NOT hold: {}.",
                                               count_of(std::ssize(found.problems), "problem"))
      : !found.obstacles.empty() ? "The check could not be completed on this machine, which says "
                                   "nothing against the evidence."
      : !ok ? "No problem was found, but --strict allows nothing unchecked, failed or weak."
      : !found.weak.empty() ? "The evidence is intact, but a proof is weak."
      : found.unchecked.empty()
          ? "The evidence holds."
          : "All that was checked is intact. What is marked unchecked above was not looked at.";
  return text + styled(verdict, ok ? Style::good : Style::bad) + "\n";
}

int verify_path(const Program& program, const VerifyOptions& options) {
  const Verification found = verify(options.path, program.workloads, options.expect);
  const bool ok = found.holds(options.strict);
  const bool bare = classify_folder(options.path) == FolderKind::flat_case;
  print(program.json
            ? verification_json(found, ok).dump()
            : statement_text(found.statement) + (bare ? outputs_table(found.outputs) : "") +
                  verification_text(found, ok));
  if (found.problems.empty() && !found.obstacles.empty())
    return found.lacked_resources ? exit_code::resources : exit_code::usage;
  return ok ? exit_code::ok : exit_code::failed;
}

}  // namespace

Command verify_command() {
  const auto options = std::make_shared<VerifyOptions>();
  return {
      "verify",
      "Recheck stored evidence: hashes, rounds, summaries, traces and outputs",
      {"verify results/cold", "verify cold-review --expect DIGEST"},
      {required({"PATH", "DIR", "A run, a review bundle, or a flat bundle or case folder",
                 &options->path}),
       {"--expect", "DIGEST", "The digest that its author gave you", set_digest(options->expect)},
       {"--strict", "", "Also fail on anything unchecked, a recorded failure or a weak proof",
        &options->strict}},
      [options](const Program& program) { return verify_path(program, *options); }};
}

}  // namespace kernelproof
