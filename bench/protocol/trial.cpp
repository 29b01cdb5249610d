#include "bench/protocol/trial.hpp"

#include "reference/gates/fixtures.hpp"
#include "store/run/case_file.hpp"
#include "store/run/evidence_file.hpp"

namespace kernelproof {
namespace {

constexpr const char* request_name = "request";
constexpr const char* result_name = "result";
constexpr int warmups = 2;

void save(const RunFolder& folder, const std::string& name, const CaseRecord& record,
          const Evidence& evidence) {
  create_folder(folder.case_path(name).parent_path());
  create_folder(folder.tensors_path(name).parent_path());
  EvidenceWriter tensors(folder.tensors_path(name));
  tensors.add(0, evidence);
  tensors.finish();
  write_case_file(folder.case_path(name), record);
  folder.commit_case(name);
}

Tensors load(const RunFolder& folder, const std::string& name, const Case& spec,
             bool (*wanted)(Role), const std::string& twin) {
  EvidenceReader reader(folder.tensors_path(name));
  Tensors tensors;
  for (const Buffer& buffer : spec.buffers) {
    if (wanted(buffer.role)) tensors[buffer.name] = reader.read(buffer, 0, twin).tensor;
  }
  return tensors;
}

Tensors run_variant(Workspace& workspace, const Variant& variant, int timed_calls,
                    CaseRecord& record) {
  Device& device = workspace.device;
  PreparedVariant prepared(workspace, variant);
  const Subject subject{make_call(device, prepared, Mode::stream),
                        [&](double expected_us) { prepared.restore(expected_us); }};
  untimed_call(device, subject);
  if (const std::string damage = prepared.guard_damage() + prepared.input_damage(); !damage.empty())
    throw InputError(damage);
  Tensors outputs = prepared.outputs();
  for (int call = timed_calls > 0 ? -warmups : 0; call < timed_calls; ++call) {
    const DeviceTimes times = time_on_device(device, subject, true);
    if (call >= 0) append_steps(find_or_add(record.steps, result_name), times, call);
  }
  return outputs;
}

}  // namespace

void write_trial_request(const RunFolder& folder, const Case& spec, const Tensors& inputs) {
  CaseRecord record;
  record.problem.spec = spec;
  save(folder, request_name, record, {spec, inputs, {}});
}

void serve_trial(const RunFolder& folder, const Variant& variant, Device& device,
                 Observer& observer, int timed_calls) {
  CaseRecord record = read_case_record(folder.case_path(request_name));
  const Case spec = record.problem.spec;
  const Tensors inputs = load(folder, request_name, spec, is_read, "");
  Workspace workspace(device, observer, spec, inputs);
  workspace.set_inputs(inputs);
  Tensors outputs;
  try {
    outputs = run_variant(workspace, variant, timed_calls, record);
  } catch (const Unavailable& error) {
    device.recover();
    record.status = Status::unavailable;
    record.reason = error.what();
  }
  save(folder, result_name, record, {spec, {}, {{result_name, variant.name, true, outputs}}});
}

Trial read_trial_result(const RunFolder& folder) {
  const CaseRecord record = read_case_record(folder.case_path(result_name));
  if (record.status != Status::pass) return {record.status, record.reason};
  return {Status::pass, "", load(folder, result_name, record.problem.spec, is_written, result_name),
          record.steps.empty() ? std::vector<Series>{} : record.steps[0].series};
}

}  // namespace kernelproof
