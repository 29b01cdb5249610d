#include "driver/children/jobs.hpp"

#include <algorithm>
#include <cstdlib>

#include "bench/protocol/protocol.hpp"
#include "core/text/text.hpp"
#include "driver/children/child_process.hpp"
#include "store/run/case_file.hpp"

namespace kernelproof {
namespace {

constexpr double probe_timeout_s = 120;

// Paths may hold any bytes, and JSON strings may not.
Json path_json(const std::string& path) {
  Json::Array bytes;
  for (const char byte : path) bytes.emplace_back(int{byte});
  return bytes;
}

std::string path_from(const Json& json) {
  std::string path;
  for (const Json& byte : json.array()) path += static_cast<char>(byte.integer());
  return path;
}

// The child's side. Its reply holds "failed" (reasons by twin) as they come, and at the end
// "outcome" with a "message".
class Child final : public Observer {
 public:
  explicit Child(Mailbox& mailbox) : mailbox_(mailbox) {}

  void doing(const std::string& twin, const std::string& activity) override {
    mailbox_.set_activity(twin, activity);
  }
  void progress(double fraction) override { mailbox_.set_progress(fraction); }
  void twin_failed(const TwinRecord& twin) override {
    reply_["failed"][twin.name] = twin.reason;
    mailbox_.post(reply_);
  }

  void serve(const std::vector<Workload>& workloads) {
    try {
      const Json job = mailbox_.message();
      if (job.find("probe") != nullptr) {
        probe(job);
      } else {
        job.find("trial") != nullptr ? trial(workloads, job) : run(workloads, job);
      }
      finish("done", "");
    } catch (const InputError& error) {
      finish("mistake", error.what());
    } catch (const OutputError& error) {
      finish("unwritable", error.what());
    } catch (const ResourceError& error) {
      finish("exhausted", error.what());
    } catch (const std::bad_alloc&) {
      finish("exhausted", "out of memory");
    } catch (const std::exception& error) {
      finish("broken", error.what());
    }
  }

 private:
  void probe(const Json& job) {
    const BackendReport report =
        probe_backend(job.at("probe").text(), static_cast<int>(job.at("threads").integer()));
    Json::Array devices;
    for (const DeviceInfo& device : report.devices) devices.push_back(encode(device));
    reply_ = Json::Object{{"devices", devices}, {"reason", report.reason}};
  }

  static const Workload& workload_of(const std::vector<Workload>& workloads, const Json& job) {
    return *std::ranges::find(workloads, job.at("workload").text(),
                              [](auto& each) { return each.problem.name; });
  }

  static void trial(const std::vector<Workload>& workloads, const Json& job) {
    const auto device = open_device(decode<DeviceInfo>(job.at("device")), 0);
    serve_trial(RunFolder(path_from(job.at("folder"))),
                workload_of(workloads, job).variants.at(job.at("trial").integer()), *device,
                static_cast<int>(job.at("timed_calls").integer()));
  }

  void run(const std::vector<Workload>& workloads, const Json& job) {
    const auto settings = decode<Settings>(job.at("settings"));
    const InputOptions input{path_from(job.at("input")), job.at("tensor").text(),
                             job.at("cols").integer(), path_from(job.at("offsets"))};
    PlannedCase planned;
    std::optional<Tensors> user_tensors;
    if (input.file.empty()) {
      planned = plan_named_case(workloads, job.at("case").text());
    } else {
      doing("", "reading the input");
      const Workload& workload = workload_of(workloads, job);
      UserCase adopted = adopt_user_input(workload.problem, load_user_input(input), input);
      if (describe_user_input(input) != settings.input) {
        throw InputError("the input has changed since the run began");
      }
      planned = {&workload, adopted.spec};
      user_tensors = std::move(adopted.tensors);
    }
    doing("", "opening the device");
    const auto device = open_device(decode<DeviceInfo>(job.at("device")), settings.threads);
    run_protocol(planned, std::move(user_tensors), settings, *device,
                 RunFolder(path_from(job.at("folder"))), *this);
  }

  void finish(const char* outcome, const std::string& message) {
    reply_["outcome"] = outcome;
    reply_["message"] = message;
    mailbox_.post(reply_);
  }

  Mailbox& mailbox_;
  Json reply_;
};

std::string text_at(const Json& reply, const char* key) {
  const Json* value = reply.find(key);
  return value != nullptr ? value->text() : "";
}

// Returns what went wrong, if that concerns this job alone, and throws if it concerns all.
std::string run_job(const Mailbox& mailbox, const std::string& what, double timeout_s,
                    const std::function<void()>& on_tick) {
  std::string ending = run_child(mailbox, timeout_s, on_tick);
  const Json reply = mailbox.message();
  const std::string outcome = text_at(reply, "outcome");
  const std::string message = text_at(reply, "message");
  if (outcome == "unwritable") throw OutputError(message);
  if (outcome == "exhausted") throw ResourceError(fmt::format("{}: {}", what, message));
  if (outcome == "done" || outcome.empty())
    return outcome.empty() && ending.empty() ? "exited before it had finished" : ending;
  return message.empty() ? "failed" : message;
}

// No twin of such a case has been through the whole protocol, so none passes.
CaseRecord error_record(CaseRecord record, const Mailbox& mailbox, const std::string& what) {
  const std::string culprit = mailbox.twin();
  const std::string activity = mailbox.activity().empty() ? "starting" : mailbox.activity();
  const std::string reason = fmt::format("{}: {}", activity, what);
  const Json reply = mailbox.message();
  const Json* failed = reply.find("failed");
  record.status = Status::error;
  record.reason = culprit.empty() ? reason : fmt::format("{}, {}", culprit, reason);
  for (TwinRecord& twin : record.twins) {
    if (twin.status != Status::pass) continue;
    twin.reason = twin.name == culprit ? reason
                  : failed != nullptr  ? text_at(*failed, twin.name.c_str())
                                       : "";
    twin.status = twin.reason.empty() ? Status::unavailable : Status::fail;
    if (twin.reason.empty()) twin.reason = "no result, since the case ended in an error";
  }
  return record;
}

}  // namespace

void serve_parent(const std::vector<Workload>& workloads) {
  std::optional<Mailbox> mailbox = inherited_mailbox();
  if (!mailbox) return;
  Child(*mailbox).serve(workloads);
  std::exit(0);
}

std::vector<BackendReport> find_devices(const std::string& backend, int threads) {
  std::vector<BackendReport> reports;
  for (const std::string& name : backend == "auto" ? known_backends() : std::vector{backend}) {
    BackendReport& report = find_or_add(reports, name);
    if (std::ranges::count(built_backends(), name) == 0) {
      report.reason = "not built into this binary";
      continue;
    }
    const Mailbox mailbox(Json::Object{{"probe", name}, {"threads", threads}});
    const std::string ending = run_child(mailbox, probe_timeout_s, [] {});
    const Json reply = mailbox.message();
    if (text_at(reply, "outcome") != "done") {
      report.reason = "the search for devices failed: " + ending + text_at(reply, "message");
      continue;
    }
    report.reason = reply.at("reason").text();
    for (const Json& device : reply.at("devices").array()) {
      report.devices.push_back(decode<DeviceInfo>(device));
    }
  }
  return reports;
}

bool run_case(const PlannedCase& planned, const RunRequest& request, const DeviceInfo& device,
              const RunFolder& folder, const std::function<void(double)>& on_progress) {
  const std::string& name = planned.spec.name;
  const Mailbox mailbox(Json::Object{{"case", name},
                                     {"workload", planned.workload->problem.name},
                                     {"settings", encode(request.settings)},
                                     {"device", encode(device)},
                                     {"folder", path_json(folder.root())},
                                     {"input", path_json(request.input.file)},
                                     {"tensor", request.input.tensor},
                                     {"cols", request.input.cols},
                                     {"offsets", path_json(request.input.offsets_file)}});
  try {
    const std::string ending = run_job(mailbox, "case " + name, request.timeout_s,
                                       [&] { on_progress(mailbox.progress()); });
    if (!ending.empty()) {
      folder.discard_case(name);
      write_case_file(
          folder.case_path(name),
          error_record(declare_case(planned, request.settings, device), mailbox, ending));
    }
    folder.commit_case(name);
    return text_at(mailbox.message(), "outcome") != "mistake";
  } catch (...) {
    folder.discard_case(name);
    throw;
  }
}

Trial run_trial(const PlannedCase& planned, const Variant& variant, const Tensors& inputs,
                const DeviceInfo& device, int timed_calls, double timeout_s) {
  const TemporaryFolder scratch;
  const RunFolder folder(scratch.root());
  write_trial_request(folder, planned.spec, inputs);
  const Mailbox mailbox(Json::Object{{"trial", &variant - planned.workload->variants.data()},
                                     {"workload", planned.workload->problem.name},
                                     {"device", encode(device)},
                                     {"folder", path_json(folder.root())},
                                     {"timed_calls", timed_calls}});
  const std::string ending = run_job(mailbox, variant.name, timeout_s, [] {});
  return ending.empty() ? read_trial_result(folder) : Trial{Status::fail, ending};
}

}  // namespace kernelproof
