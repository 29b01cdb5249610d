#include "driver/run.hpp"

#include "bench/protocol/guest.hpp"
#include "core/text/text.hpp"
#include "driver/measure_case.hpp"
#include "driver/plan/plan.hpp"
#include "driver/provenance.hpp"
#include "driver/shards.hpp"
#include "store/run/case_file.hpp"

namespace kernelproof {
namespace {

void check_output_folder(const RunOptions& options) {
  const RunFolder folder(options.out);
  if (!holds_anything(folder.root()) || (options.resume && folder.is_started())) return;
  throw OutputError(fmt::format("--out {}: the folder is not empty{}", options.out,
                                folder.is_started()
                                    ? "; name a new one, or add --resume to finish its run"
                                    : " and holds no run; name a new one"));
}

// Of a suite beyond the usual two. A case that was asked for by name is never left out.
void leave_out_unfit(std::vector<PlannedCase>& cases, const RunOptions& options,
                     RunRecord& record) {
  std::erase_if(cases, [&](const PlannedCase& planned) {
    if (!planned.workload->problem.other_suites.contains(options.suite) ||
        std::ranges::count(options.cases, planned.spec.name) > 0)
      return false;
    const std::string& backend = record.device.backend;
    try {
      if (std::ranges::count(planned.workload->variants, backend, &Variant::backend) == 0)
        throw ResourceError(
            fmt::format("case {} has no variant for {}", planned.spec.name, backend));
      require_memory(planned, record.settings, record.device);
      return false;
    } catch (const ResourceError& error) {
      record.left_out[planned.spec.name] = error.what();
      return true;
    }
  });
  if (cases.empty() && !record.left_out.empty())
    throw ResourceError(record.left_out.begin()->second);
}

// Keeps only the shard's own cases.
RunRecord describe_run(const Execution& execution, const RunOptions& options, Plan& plan) {
  std::vector<PlannedCase>& cases = plan.cases;
  RunRecord record = collect_provenance();
  Settings& settings = record.settings = plan.settings;
  record.left_out = plan.left_out;
  settings.input = describe_user_input(options.input);
  const DeviceRequest request = parse_device_request(settings.device);
  const DeviceChoice device =
      choose_device(request, find_devices(execution, request.backend, settings.threads),
                    wanted_backends(cases, settings));
  settings.also_cold |=
      options.cache.empty() && device.info.backend != "cpu" && !device.info.software;
  record.device = as_used_by(*cases.at(0).workload, device.info);
  leave_out_unfit(cases, options, record);
  if (options.shard_count > 0) {
    record.shard = {options.shard_index, options.shard_count, {}};
    for (const PlannedCase& planned : cases) record.shard.sweep_cases.push_back(planned.spec.name);
    cases = shard_of(cases, record.shard.index, record.shard.count);
  }
  for (const PlannedCase& planned : cases) require_memory(planned, settings, device.info);
  record.labels = options.labels;
  record.device_reason = device.reason;
  for (const PlannedCase& planned : cases) record.planned_cases.push_back(planned.spec.name);
  return record;
}

void announce_plan(const TurnTaker& turns, const std::vector<PlannedCase>& cases,
                   const RunRecord& record) {
  for (const PlannedCase& planned : cases) {
    turns.say(Turn::plan, planned.spec.name);
    try {
      require_memory(planned, record.settings, record.device, 2);
    } catch (const ResourceError&) {
      turns.say(Turn::crowded, planned.spec.name);
    }
  }
}

std::vector<CaseRecord> declare_cases(const std::vector<PlannedCase>& cases, const RunRecord& run) {
  std::vector<CaseRecord> records;
  for (const PlannedCase& planned : cases)
    records.push_back(declare_case(planned, run.settings, run.device));
  return records;
}

Path new_results_folder(const RunRecord& record) {
  std::string stem = record.started_utc.substr(0, record.started_utc.find('.')) + "Z";
  std::erase(stem, ':');
  return create_new_folder("results", stem + "-" + record.device.backend);
}

}  // namespace

std::vector<CaseRecord> cases_to_run(const std::vector<Workload>& workloads,
                                     const RunOptions& options) {
  Plan plan(workloads, options);
  const RunRecord record = describe_run({workloads, options.child}, options, plan);
  return declare_cases(plan.cases, record);
}

FinishedRun call_once(const std::vector<Workload>& workloads, const RunOptions& options) {
  Plan plan(workloads, options);
  if (!options.out.empty()) throw InputError("--once stores nothing, so it takes no --out");
  const Execution execution{workloads, options.child, options.timeout_s};
  const RunRecord record = describe_run(execution, options, plan);
  StoredRun run{record};
  for (const PlannedCase& planned : plan.cases)
    run.cases.push_back(call_case_once(execution, planned, record, options.input));
  return {"", run, findings_of(run, options.strict)};
}

FinishedRun perform_run(const std::vector<Workload>& workloads, const RunOptions& options,
                        const RunListener& listener) {
  const TurnTaker turns;
  Plan plan(workloads, options);
  check_output_folder(options);
  const Execution execution{workloads, options.child, options.timeout_s};
  const RunRecord record = describe_run(execution, options, plan);
  const std::vector<PlannedCase>& cases = plan.cases;

  const RunFolder folder(options.out.empty() ? new_results_folder(record) : Path(options.out));
  const Descriptor lock = lock_folder(folder.root());
  check_output_folder(options);  // Another run may have come first.
  const std::vector<Retry> retries =
      folder.is_started() ? reopen_run(folder, record) : std::vector<Retry>{};
  if (!folder.is_finished()) folder.start(record);
  if (listener.on_start)
    listener.on_start({record, declare_cases(cases, record)}, folder.root(), retries);

  announce_plan(turns, cases, record);
  double total_cost = 0;
  for (const PlannedCase& planned : cases) {
    if (!folder.has_case(planned.spec.name)) total_cost += cost_of(planned);
  }
  double done_cost = 0;
  for (const PlannedCase& planned : cases) {
    const std::string& name = planned.spec.name;
    if (!folder.has_case(name)) {
      const auto on_progress = [&](double fraction) {
        if (options.on_progress)
          options.on_progress(name, (done_cost + fraction * cost_of(planned)) / total_cost);
      };
      on_progress(0);
      measure_case(execution, planned, record, options.input, folder, turns, on_progress);
      done_cost += cost_of(planned);
    }
    if (listener.on_case) listener.on_case(read_case_record(folder.case_path(name)), record);
  }
  if (!folder.is_finished()) finish_run(folder);
  const StoredRun run = folder.read();
  return {folder.root(), run, findings_of(run, options.strict)};
}

}  // namespace kernelproof
