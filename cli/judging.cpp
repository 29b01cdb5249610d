#include "cli/judging.hpp"

#include "cli/text/changes_text.hpp"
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

int report_changes(const Program& program, const Judging& judging, const Changes& changes) {
  print(program.json       ? changes_json(changes).dump()
        : judging.markdown ? changes_markdown(changes)
                           : changes_text(changes));
  return changes.alarming() || (judging.strict && changes.count(Change::inconclusive) > 0)
             ? exit_code::failed
             : exit_code::ok;
}

}  // namespace kernelproof
