// What `verify` found.
#include "analysis/verify/verify.hpp"
#include "analysis/views/views.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

std::string verification_verdict(const Verification& found) {
  const Findings& findings = found.findings;
  if (findings.has(finding::damage))
    return fmt::format("The evidence does NOT hold: {}.",
                       count_of(std::ssize(findings.of(finding::damage)), "problem"));
  if (findings.has(finding::unread))
    return "The check could not be completed on this machine, which says nothing against the "
           "evidence.";
  if (!found.has_measurement) return "The files are intact, but the run holds no measurement.";
  if (!findings.ok())
    return "No problem was found, but --strict allows nothing unchecked, failed or weak.";
  if (findings.has(finding::weak_proof)) return "The evidence is intact, but a proof is weak.";
  if (findings.has(finding::unchecked))
    return "All that was checked is intact. What is marked unchecked above was not looked at.";
  return "The evidence holds.";
}

}  // namespace

Document verification_view(const Verification& found) {
  Document text = statement_view(found.statement);
  if (found.is_one_flat_case) {
    text.table(table_of(
        found.outputs,
        {{"output", &OutputErrors::file, Align::left},
         {"max error", [](auto& output) { return fmt::format("{:.2e}", output.max_error); }},
         {"max row-sum error",
          [](auto& output) { return fmt::format("{:.2e}", output.max_row_sum_error); }}}));
  }
  const auto list = [&](const char* label, const FindingKind& kind, const char* ending = "") {
    for (const RunFinding& each : found.findings.of(kind))
      text.field(label,
                 {finding_text(each) + ending,
                  each.severity == Severity::failure ? Style::bad : Style::warning},
                 11);
  };
  list("PROBLEM", finding::damage);
  list("not read", finding::unread);
  list("failed", finding::recorded_failure, ", as the run itself says");
  list("weak", finding::weak_proof);
  list("warning", finding::warning);
  list("unchecked", finding::unchecked);
  return text
      .field("checked",
             fmt::format(
                 "{} files hashed{}; {} outputs and {} traces judged again", found.verified_files,
                 found.omitted_files > 0 ? fmt::format(", {} omitted", found.omitted_files) : "",
                 found.outputs_rechecked, found.traces_rechecked),
             11)
      .field("digest", found.digest, 11)
      .paragraph(verification_verdict(found), found.findings.ok() ? Style::good : Style::bad);
}

Json verification_json(const Verification& found) {
  const auto list = [&](const FindingKind& kind, bool by_file = false) {
    Json::Array items;
    for (const RunFinding& each : found.findings.of(kind)) {
      items.push_back(by_file
                          ? Json(Json::Object{{"file", each.subject}, {"message", each.message}})
                          : Json(finding_text(each)));
    }
    return items;
  };
  Json::Array outputs;
  for (const OutputErrors& each : found.outputs) {
    outputs.emplace_back(Json::Object{{"file", each.file},
                                      {"max_error", each.max_error},
                                      {"max_row_sum_error", each.max_row_sum_error}});
  }
  return Json::Object{{"digest", found.digest.empty() ? Json() : Json(found.digest)},
                      {"simulated", found.simulated},
                      {"verified_files", found.verified_files},
                      {"omitted_files", found.omitted_files},
                      {"traces_rechecked", found.traces_rechecked},
                      {"outputs_rechecked", found.outputs_rechecked},
                      {"problems", list(finding::damage, true)},
                      {"obstacles", list(finding::unread, true)},
                      {"unchecked", list(finding::unchecked)},
                      {"warnings", list(finding::warning)},
                      {"recorded_failures", list(finding::recorded_failure)},
                      {"weak", list(finding::weak_proof)},
                      {"proved", to_json(found.statement.proved)},
                      {"recorded", to_json(found.statement.recorded)},
                      {"not_proved", to_json(found.statement.not_proved)},
                      {"outputs", outputs}};
}

}  // namespace kernelproof
