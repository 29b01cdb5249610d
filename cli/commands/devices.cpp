#include "cli/text/run_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/text.hpp"
#include "driver/children/jobs.hpp"

namespace kernelproof {
namespace {

int list_devices(const Program& program) {
  const std::vector<BackendReport> reports = find_devices("auto", 0);
  std::vector<PlannedCase> everything;
  for (const Workload& workload : program.workloads) everything.push_back({&workload, {}});

  Json::Array devices;
  Json backends;
  std::string text;
  for (const BackendReport& report : reports) {
    backends[report.name] =
        Json::Object{{"available", !report.devices.empty()}, {"reason", report.reason}};
    for (const DeviceInfo& device : report.devices) {
      devices.push_back(encode(device));
      text += wrapped(fmt::format("{:<10}{}", device_label(device), device_text(device)), 0, 10);
    }
    if (!report.reason.empty())
      text += wrapped(fmt::format("{:<10}unavailable: {}", report.name, report.reason), 0, 10);
  }
  Json automatic;
  try {
    const DeviceChoice choice =
        choose_device({"auto", {}}, reports, wanted_backends(everything, {}));
    automatic = Json::Object{{"device", device_label(choice.info)}, {"reason", choice.reason}};
    text += wrapped(fmt::format("auto      takes {}: {}", device_label(choice.info), choice.reason),
                    0, 10);
  } catch (const ResourceError&) {
    text += "auto      finds no device for this program's workloads\n";
  }
  print(program.json
            ? Json(Json::Object{{"devices", devices}, {"backends", backends}, {"auto", automatic}})
                  .dump()
            : text);
  return exit_code::ok;
}

}  // namespace

Command devices_command() {
  return {"devices",
          "List the devices, and why any backend is unavailable",
          {"devices"},
          {},
          list_devices};
}

}  // namespace kernelproof
