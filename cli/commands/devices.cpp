#include "driver/devices.hpp"
#include "analysis/summary/summary.hpp"
#include "cli/command.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

Severity list_devices(const Program& program) {
  const auto [reports, choice] = survey_devices(program.workloads, this_program());
  Json::Array devices;
  Json backends;
  Document text;
  for (const BackendReport& report : reports) {
    backends[report.name] =
        Json::Object{{"available", !report.devices.empty()}, {"reason", report.reason()}};
    for (const DeviceInfo& device : report.devices) {
      devices.push_back(encode(device));
      text.field(device_label(device), device_text(device), 10);
    }
    if (!report.reason().empty()) text.field(report.name, "unavailable: " + report.reason(), 10);
  }
  Json automatic;
  if (choice) {
    automatic = Json::Object{{"device", device_label(choice->info)}, {"reason", choice->reason}};
    text.field("auto", fmt::format("takes {}: {}", device_label(choice->info), choice->reason), 10);
  } else {
    text.field("auto", "finds no device for this program's workloads", 10);
  }
  return deliver(program, Findings(), text,
                 Json::Object{{"devices", devices}, {"backends", backends}, {"auto", automatic}});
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
