#include "driver/resume.hpp"

#include <algorithm>
#include "analysis/report/report.hpp"
#include "analysis/summary/summary.hpp"
#include "store/run/review_bundle.hpp"

namespace kernelproof {

void finish_run(const RunFolder& folder, const std::vector<ManifestEntry>& omitted) {
  StoredRun run = folder.read();
  // A requeued shard may have measured all its cases on another node than it began on.
  DeviceInfo& device = run.record.device;
  const auto ran_there = [&](const CaseRecord& record) {
    return is_same_model(record.device, device);
  };
  if (!run.cases.empty() && std::ranges::none_of(run.cases, ran_there)) {
    device = run.cases[0].device;
    for (const CaseRecord& record : run.cases) {
      device.simulated |= record.device.simulated;
      device.software |= record.device.software;
    }
    folder.write_record(run.record);
  }
  write_file(folder.root() / summary_name, summary_json(run).dump());
  write_benchmark_json(run, folder.root() / benchmark_name);
  write_file(folder.root() / report_name, make_report({{folder.root()}}).html);
  if (!omitted.empty()) write_omissions(folder.root(), omitted);
  folder.seal(run.record, {summary_name, benchmark_name, report_name}, omitted);
}

}  // namespace kernelproof
