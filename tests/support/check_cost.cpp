// kernelproof-check-cost CASE...: how far poisoning and checking move each CPU twin's times. One
// process takes turns with and without them, so that the machine's drift cancels.
#include <kernelproof/workloads.hpp>

#include "bench/devices/backends.hpp"
#include "bench/protocol/case_run.hpp"
#include "core/statistics.hpp"
#include "core/text/text.hpp"
#include "driver/plan/plan.hpp"
#include "reference/gates/fixtures.hpp"
#include "tests/support/unwatched.hpp"

using namespace kernelproof;

namespace {

constexpr int pairs = 101;

void compare(CaseRun& run, Twin& twin) {
  const Subject checked = run.subject_of(twin);
  Subject bare = checked;
  bare.poison = [] {};
  bare.check = [](int) {};
  std::vector<double> bare_us;
  std::map<std::string, std::vector<double>> ratios;
  for (int pair = 0; pair < pairs; ++pair) {
    Sample with = measure(run.device, pair % 2 == 0 ? checked : bare);
    Sample without = measure(run.device, pair % 2 == 0 ? bare : checked);
    if (pair % 2 == 1) std::swap(with, without);
    bare_us.push_back(without.at(metric::device_single));
    for (const auto& [name, time_us] : with) ratios[name].push_back(time_us / without.at(name));
  }
  fmt::print("{:<18} {:<20} {:>10.2f}", run.record.name(), twin.record->name,
             quantiles(bare_us).median);
  for (const char* name : {metric::device_single, metric::host_single, metric::host_batch})
    fmt::print(" {:>+7.1f}%", 100 * (quantiles(ratios[name]).median - 1));
  fmt::print("\n");
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<Workload> workloads = built_in_workloads();
  const auto device = open_device(probe_backend("cpu", 0).devices.at(0), 0);
  const Settings settings;
  fmt::print("{:<39} {:>10} {:>8} {:>8} {:>8}\n", "", "bare us", "device", "host", "batch");
  const Plan plan(workloads, {.cases = {argv + 1, argv + argc}});
  for (const PlannedCase& planned : plan.cases) {
    const Problem& problem = planned.workload->problem;
    test::Unwatched observer;
    Workspace workspace(*device, observer, planned.spec, make_constants(problem, planned.spec, 1));
    CaseRecord record = declare_case(planned, settings, device->info());
    CaseRun run{problem, settings, *device, workspace, record, {}};
    for (const Variant* variant : select_variants(*planned.workload, settings, "cpu")) {
      for (const Mode mode : {Mode::stream, Mode::graph})
        run.twins.push_back({find_named(record.twins, twin_name(variant->name, mode)), variant});
    }
    const Tensors inputs = make_fixture(problem, planned.spec, workspace.constants, 1, 0);
    workspace.set_inputs(inputs);
    prepare_twins(run);
    gate_twins(run, inputs, 0);
    warm_up_twins(run);
    for (Twin* twin : run.passing_twins()) compare(run, *twin);
  }
}
