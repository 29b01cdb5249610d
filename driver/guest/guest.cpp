#include "driver/guest/guest.hpp"

#include "bench/devices/backends.hpp"
#include "core/pieces.hpp"
#include "reference/declared/workload.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {

Workload guest_workload(const Benchmark& benchmark, const Oracle& oracle,
                        std::function<void(const Case&, std::uint64_t, int, Tensors&)> fill) {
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
  problem.make_fixture = [fill = std::move(fill)](const Case& spec, const Tensors&,
                                                  std::uint64_t seed, int fixture) {
    Tensors inputs;
    for (const Buffer& buffer : spec.buffers) {
      if (is_read(buffer.role)) inputs[buffer.name] = unfilled(buffer.dtype, buffer.shape);
    }
    fill(spec, seed, fixture, inputs);
    return inputs;
  };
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
