#include "cli/judging.hpp"

#include "analysis/views/views.hpp"
#include "cli/text/terminal.hpp"

namespace kernelproof {

std::vector<Option> metric_options(Judging& judging) {
  return {{"--threshold", "PERCENT", "The least change that counts",
           &judging.options.threshold_percent},
          {"--metric", "NAME",
           "Default: device_single_us; flat: host_single_us; nvbench: gpu_time; else real_time",
           &judging.metric}};
}

std::vector<Option> judging_options(Judging& judging) {
  return metric_options(judging) +
         std::vector<Option>{
             {"--markdown", "", "Print a comment for a pull request", &judging.markdown},
             {"--force", "", "Compare across devices or settings, or simulated runs",
              &judging.options.force},
             {"--strict", "", "Also exit 1 if anything is inconclusive", &judging.strict}};
}

void check_judging(const Program& program, const Judging& judging) {
  if (program.json && judging.markdown)
    throw InputError("--json and --markdown both say how to print; give one of them");
}

Severity report_changes(const Program& program, const Judging& judging, const Changes& changes) {
  const Findings findings = findings_of(changes, judging.strict);
  if (!judging.markdown)
    return deliver(program, findings, changes_view(changes), changes_json(changes));
  print(as_markdown(changes_comment(changes)));
  return conclude(program, findings);
}

}  // namespace kernelproof
