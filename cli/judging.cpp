#include "cli/judging.hpp"

#include "analysis/views/views.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/text.hpp"
#include "store/run/output_guard.hpp"

namespace kernelproof {

std::vector<Option> metric_options(Judging& judging) {
  return {
      {"--threshold", "PERCENT", "The least change that counts",
       &judging.options.threshold_percent},
      {"--policy", "FILE", "Thresholds, renames and accepted changes, in TOML", &judging.policy},
      {"--metric", "NAME",
       "Default: device_single_us; flat: host_single_us; nvbench: gpu_time; else real_time",
       &judging.metric}};
}

Option junit_option(Judging& judging) {
  return {"--junit", "FILE.xml", "Also write a test case for each benchmark", &judging.junit};
}

std::vector<Option> judging_options(Judging& judging) {
  return metric_options(judging) +
         std::vector<Option>{
             {"--markdown", "", "Print a comment for a pull request", &judging.markdown},
             junit_option(judging),
             {"--force", "", "Compare across devices or settings, or simulated runs",
              &judging.options.force},
             {"--strict", "", "Also exit 1 if anything is inconclusive", &judging.strict}};
}

void prepare_judging(const Program& program, Judging& judging, std::vector<std::string> inputs) {
  if (program.json && judging.markdown)
    throw InputError("--json and --markdown both say how to print; give one of them");
  if (!judging.policy.empty()) judging.options.policy = read_policy(judging.policy);
  if (judging.junit.empty()) return;
  inputs.push_back(judging.policy);
  require_free_output("--junit", judging.junit, inputs);
  if (is_there(judging.junit) && lower_case(Path(judging.junit).extension().string()) != ".xml")
    throw OutputError(
        fmt::format("--junit {}: it exists and is no .xml file; name another", judging.junit));
  // So that a command which stops early leaves no earlier verdict, and no empty test view.
  Findings unfinished;
  unfinished.add(finding::unfinished, "",
                 "kernelproof stopped before it had a verdict; see its output");
  write_junit(judging, "", {}, unfinished);
}

void write_junit(const Judging& judging, const std::string& command, std::vector<TestRow> rows,
                 const Findings& findings) {
  if (judging.junit.empty()) return;
  write_file(judging.junit,
             junit_xml(std::string(trim("kernelproof " + command)), std::move(rows), findings));
}

Severity report_changes(const Program& program, const Judging& judging, const Changes& changes) {
  const Findings findings = findings_of(changes, judging.strict);
  write_junit(judging, changes.sample_kind == SampleKind::pair ? "ab" : "compare",
              test_rows(changes), findings);
  if (!judging.markdown)
    return deliver(program, findings, changes_view(changes), changes_json(changes));
  print(as_markdown(changes_comment(changes)));
  return conclude(program, findings);
}

}  // namespace kernelproof
