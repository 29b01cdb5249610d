#include "driver/seal.hpp"

#include "analysis/report/report.hpp"
#include "analysis/summary/summary.hpp"
#include "store/run/review_bundle.hpp"

namespace kernelproof {

void finish_run(const RunFolder& folder, const std::vector<ManifestEntry>& omitted) {
  const StoredRun run = folder.read();
  write_file(folder.root() / summary_name, summary_json(run).dump());
  write_benchmark_json(run, folder.root() / benchmark_name);
  write_file(folder.root() / report_name, make_report({{folder.root()}}).html);
  if (!omitted.empty()) write_omissions(folder.root(), omitted);
  folder.seal(run.record, {summary_name, benchmark_name, report_name}, omitted);
}

}  // namespace kernelproof
