#include "driver/devices.hpp"
#include "cli/text/run_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

int list_devices(const Program& program) {
  const auto [reports, choice] = survey_devices(program.workloads, this_program());
  Json::Array devices;
  Json backends;
  std::string text;
  for (const BackendReport& report : reports) {
    backends[report.name] =
        Json::Object{{"available", !report.devices.empty()}, {"reason", report.reason()}};
    for (const DeviceInfo& device : report.devices) {
      devices.push_back(encode(device));
      text += wrapped(fmt::format("{:<10}{}", device_label(device), device_text(device)), 0, 10);
    }
    if (!report.reason().empty())
      text += wrapped(fmt::format("{:<10}unavailable: {}", report.name, report.reason()), 0, 10);
  }
  Json automatic;
  if (choice) {
    automatic = Json::Object{{"device", device_label(choice->info)}, {"reason", choice->reason}};
    text += wrapped(
        fmt::format("auto      takes {}: {}", device_label(choice->info), choice->reason), 0, 10);
  } else {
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
