#include "driver/guest/guest.hpp"

#include "bench/devices/backends.hpp"
#include "reference/declared/workload.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {

Workload guest_workload(const Benchmark& benchmark, const Oracle& oracle) {
  Workload workload = declared_workload(benchmark, oracle);
  Problem& problem = workload.problem;
  if (benchmark.axes.empty()) {
    problem.quick_sizes = {""};
    problem.parse = [declare = benchmark.declare](const std::string& size) {
      if (!size.empty()) throw InputError("it has no axes");
      Layout layout({});
      declare(layout);
      Case spec{.bytes = layout.bytes, .flops = layout.flops};
      for (const DeclaredBuffer& declared : layout.buffers())
        spec.buffers.push_back(declared.buffer);
      spec.bytes = traffic_bytes(spec);
      return spec;
    };
  }
  return workload;
}

Device& device_for_transfers(const std::string& label) {
  // Never destroyed, since the driver may be gone by then.
  static auto* const devices = new std::map<std::string, std::unique_ptr<Device>>;
  std::unique_ptr<Device>& device = (*devices)[label];
  if (!device) {
    const DeviceRequest request = parse_device_request(label);
    if (std::ranges::count(built_backends(), request.backend) == 0)
      throw ResourceError("the arrays are on " + label + ", but that backend is not built in");
    device = open_device(choose_device(request, {probe_backend(request.backend, 0)}, {}).info,
                         no_workers);
  }
  return *device;
}

}  // namespace kernelproof
