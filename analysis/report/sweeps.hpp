// The parts of the report that go across a run's cases.
#pragma once

#include "analysis/report/html.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof::html {

Html overview_table(const StoredRun& run);
/// For each workload, time and throughput against each axis that has several values.
Html sweep_sections(const StoredRun& run);

}  // namespace kernelproof::html
