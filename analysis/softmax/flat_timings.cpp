#include "analysis/softmax/flat.hpp"
#include "analysis/summary/summary.hpp"

namespace kernelproof {

Json flat_timings_json(const CaseRecord& record) {
  const CaseSummary summary = summarize_case(record, {});
  std::vector<TimingSummary> timings = summary.twins;
  timings.insert(timings.end(), summary.baselines.begin(), summary.baselines.end());
  std::size_t lines = 0;
  for (const auto* list : {&record.samples, &record.baselines}) {
    for (const Samples& samples : *list) lines += samples.series.at(0).values.size();
  }
  return Json::Object{{"samples", lines},
                      {"timing_variants", timings_json(timings)},
                      {"paired_completion_ratios", paired_ratios_json(summary)}};
}

}  // namespace kernelproof
