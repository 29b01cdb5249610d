// kernelproof-vulkan-planted: Vulkan variants with known faults, each chosen with --variant.
#include <algorithm>

#include <kernelproof/kernelproof.hpp>
#include <kernelproof/workloads.hpp>

#include "faulty.comp.h"
#include "kernels/window/vulkan/variants.hpp"
#include "needs_atomics.comp.h"
#include "needs_shared.comp.h"
#include "needs_uniform.comp.h"
#include "shortcuts.comp.h"
#include "tests/support/shortcuts.hpp"

using namespace kernelproof;

namespace {

Workload doubling() {
  Benchmark twice("twice", {100}, [](Layout& layout) {
    layout.input<float>("x", layout.size);
    layout.output<float>("y", layout.size);
  });
  twice.reference = [](Values& values) {
    std::ranges::transform(values["x"], values["y"].begin(), [](double x) { return 2 * x; });
  };
  const auto add = [&](const char* name, std::uint32_t size, Groups groups, std::size_t bindings) {
    twice.add(vulkan_variant(name, [=](VulkanStream& stream, const Buffers& buffers) {
      std::vector<Binding> bound = {buffers.data<float>("x"), buffers.data<float>("y")};
      bound.resize(bindings, bound[0]);
      stream.dispatch({faulty_comp}, groups, bound, size);
    }));
  };
  add("right", 100, {2}, 2);
  add("overrun", 101, {2}, 2);
  add("short", 99, {2}, 2);
  add("unbound", 100, {2}, 1);
  add("wide", 100, {2, 1, 1U << 31}, 2);
  for (const auto& [name, shader] : {std::pair{"atomics", Shader{needs_atomics_comp}},
                                     {"uniform", {needs_uniform_comp}},
                                     {"much_shared", {needs_shared_comp, {3072, 1}}},
                                     {"many_threads", {needs_shared_comp, {1, 4096}}}}) {
    twice.add(vulkan_variant(name, [shader = shader](VulkanStream& stream, const Buffers& buffers) {
      stream.dispatch(shader, {1}, {buffers.data<float>("y"), buffers.data<float>("x")});
    }));
  }
  return twice;
}

Workload faulty_layers() {
  Workload workload = window_layers();
  const auto add = [&](const char* name, const char* layer, auto spoil) {
    workload.add(vulkan_variant(name, [=](Setup& setup) {
      window::Network network = window::bind_network(setup);
      spoil(*std::ranges::find(network, layer, &window::Layer::name), setup);
      return window::vulkan_staged(setup, network);
    }));
  };
  add("no_table", "enc2", [](window::Layer& layer, Setup&) { std::ranges::fill(layer.table, 0); });
  add("no_head", "dec3", [](window::Layer& layer, Setup&) {
    for (int row = 0; row < layer.out.outputs; ++row)
      std::fill_n(&layer.out.weight[row * layer.out.inputs], window::head_columns, 0);
  });
  add("no_mlp", "dec5",
      [](window::Layer& layer, Setup&) { std::ranges::fill(layer.down.weight, 0); });
  add("no_skip", "dec2", [](window::Layer& layer, Setup& setup) {
    layer.timed.skip = setup.allocate<Float16>("zeros", Role::state, setup.shape("dec2.skip"));
  });
  add("wrong_shift", "dec1",
      [](window::Layer& layer, Setup&) { std::swap(layer.tiling.shift_x, layer.tiling.shift_y); });
  add("wrong_edge", "enc1", [](window::Layer& layer, Setup&) { ++layer.tiling.period_x; });
  return workload;
}

Variant shortcut(const std::string& name, int kind) {
  return vulkan_variant(name, [kind](Setup& setup) -> VulkanLaunch {
    return [kind, at = test::Orbits(setup)](VulkanStream& stream) {
      stream.dispatch({shortcuts_comp}, {static_cast<std::uint32_t>(at.elements + 63) / 64},
                      {at.x, at.y, at.calls, at.keys, at.values}, std::array{kind, at.elements});
    };
  });
}

}  // namespace

int main(int argc, char** argv) {
  return run_main(argc, argv, {doubling(), faulty_layers(), test::orbits(shortcut)});
}
