#include "store/run/records.hpp"

#include <algorithm>

#include "core/text/text.hpp"
#include "store/run/record_fields.hpp"
#include "store/run/upgrade.hpp"

namespace kernelproof {
bool CaseRecord::is_unavailable() const {
  const auto could_not_run = [](auto& twin) { return twin.status == Status::unavailable; };
  return status == Status::pass && std::ranges::all_of(twins, could_not_run);
}

bool CaseRecord::passes(const std::string& twin) const {
  const TwinRecord* found = find_named(twins, twin);
  return found != nullptr && found->status == Status::pass;
}

bool CaseRecord::takes_rounds(const std::string& twin) const {
  const FunctionRecord* function = find_named(functions, twin);
  return function == nullptr || !function->runs_once;
}

const Series* CaseRecord::series_of(const std::string& twin, std::string_view metric) const {
  const Samples* found = passes(twin) ? find_named(samples, twin) : nullptr;
  return found != nullptr ? find_named(found->series, metric) : nullptr;
}

void CaseRecord::conclude() {
  std::vector<std::string> failed;
  for (const TwinRecord& twin : twins) {
    if (twin.status == Status::fail) failed.push_back(twin.name);
  }
  if (failed.empty()) return;
  status = Status::fail;
  reason = list_text(failed) + " failed";
}

const std::vector<GateRecord>& CaseRecord::gates_of(const std::string& twin, int fixture) const {
  static const std::vector<GateRecord> none;
  const std::string key = std::to_string(fixture);
  return gates.contains(twin) && gates.at(twin).contains(key) ? gates.at(twin).at(key) : none;
}

std::string status_name(Status status) { return to_json(status).text(); }
std::string mode_name(Mode mode) { return to_json(mode).text(); }

std::string twin_name(const std::string& variant, Mode mode) {
  return variant + "_" + mode_name(mode);
}

std::string device_label(const DeviceInfo& device) {
  return device.backend == "cpu" ? "cpu" : fmt::format("{}:{}", device.backend, device.index);
}

bool is_same_model(DeviceInfo one, DeviceInfo other) {
  for (DeviceInfo* device : {&one, &other}) {
    device->index = 0;
    device->simulated = device->software = false;
    device->details.erase("timer_tick_ns");
  }
  return to_json(one) == to_json(other);
}

Accuracy CaseRecord::accuracy_of(const std::string& twin) const {
  Accuracy worst;
  for (int fixture = 0; fixture < fixture_count; ++fixture) {
    for (const GateRecord& gate : gates_of(twin, fixture)) {
      const Accuracy& own = gate.finding.accuracy;
      if (own.empty()) continue;
      worst = {std::fmax(worst.error, own.error),
               std::fmax(worst.control_error, own.control_error)};
      break;
    }
  }
  return worst;
}

bool keeps_tensors(const Settings& settings, const Case& spec) {
  double bytes = 0;
  for (const Buffer& buffer : spec.buffers) {
    if (buffer.role != Role::scratch && buffer.role != Role::state)
      bytes += static_cast<double>(element_count(buffer.shape) * dtype_bytes(buffer.dtype));
  }
  return !settings.hashes_only &&
         (settings.most_kept_bytes == 0 || bytes <= static_cast<double>(settings.most_kept_bytes));
}

Json measuring_settings(Settings settings) {
  settings.device.clear();
  settings.also_cold = false;
  settings.cupti = true;
  return to_json(settings);
}

template <class Record>
Json encode(const Record& record) {
  return to_json(record);
}

template <class Record>
Record decode(const Json& json) {
  if constexpr (std::is_same_v<Record, RunRecord> || std::is_same_v<Record, CaseRecord>) {
    const std::int64_t version = json.at("format_version").integer();
    if (version < 1 || version > format_version) {
      throw InputError(fmt::format("format version {}, but this kernelproof reads up to version {}",
                                   version, format_version));
    }
    if (const Json* processes = json.find("processes");
        processes != nullptr && (processes->integer() < 1 || processes->integer() > max_processes))
      throw InputError("processes: " + processes->brief() + " is out of range");
    return upgraded(from_json<Record>(json), json);
  }
  return from_json<Record>(json);
}

template Json encode(const DeviceInfo&);
template Json encode(const Settings&);
template Json encode(const RunRecord&);
template Json encode(const CaseRecord&);
template DeviceInfo decode(const Json&);
template Settings decode(const Json&);
template RunRecord decode(const Json&);
template CaseRecord decode(const Json&);

}  // namespace kernelproof
