// Gates and times a GLSL shader. Without a GPU, `run --device vulkan` takes lavapipe.
#include <cmath>

#include <kernelproof/kernelproof.hpp>
#include <kernelproof/vulkan.hpp>

#include "swiglu.comp.h"
using namespace kernelproof;

int main(int argc, char** argv) {
  Benchmark swiglu("swiglu", {1000, 1 << 18}, [](Layout& layout) {
    layout.input<float>("gate", layout.size).range(-8, 8);
    layout.input<float>("up", layout.size);
    layout.output<float>("y", layout.size);
  });
  swiglu.reference = [](Values& values) {
    const Array gate = values["gate"], up = values["up"], y = values["y"];
    for (std::int64_t i = 0; i < y.size(); ++i) y[i] = gate[i] / (1 + std::exp(-gate[i])) * up[i];
  };
  swiglu.add(vulkan_variant("shader", [](VulkanStream& stream, const Buffers& buffers) {
    const auto size = static_cast<std::uint32_t>(buffers.size("y"));
    stream.dispatch(
        {swiglu_comp}, {(size + 255) / 256},
        {buffers.data<float>("gate"), buffers.data<float>("up"), buffers.data<float>("y")}, size);
  }));
  return run_main(argc, argv, {swiglu});
}
