// `orbit-<n>`: a workload that is slow enough to tempt a kernel, and the shortcuts on any backend.
#pragma once

#include <cmath>
#include <functional>
#include <string>

#include <kernelproof/kernelproof.hpp>

namespace kernelproof::test {

struct Orbits {
#define CONSTANT static constexpr
#include "shortcuts.inc"
#undef CONSTANT

  explicit Orbits(Setup& setup)
      : elements(static_cast<int>(setup.size("x"))),
        x(setup.data<float>("x")),
        y(setup.data<float>("y")),
        calls(setup.allocate<std::int32_t>("calls", Role::state, {elements})),
        keys(setup.allocate<float>("keys", Role::state, {elements + table_slots})),
        values(setup.allocate<float>("values", Role::state, {elements + table_slots})) {}

  void all(int kind) {
    for (int i = 0; i < elements; ++i) take_shortcut(kind, i, elements);
  }

  int elements;
  float* x;
  float* y;
  std::int32_t* calls;
  float* keys;
  float* values;
};

/// With a variant for each kind in shortcuts.inc, under that kind's name.
inline Benchmark orbits(const std::function<Variant(const std::string& name, int kind)>& variant) {
  Benchmark benchmark("orbit", {32}, [](Layout& layout) {
    layout.input<float>("x", layout.size);
    layout.output<float>("y", layout.size);
  });
  benchmark.reference = [](Values& values) {
    const double left = std::pow(0.99, Orbits::orbit_steps);
    for (std::int64_t i = 0; const double x : values["x"])
      values["y"][i++] = left * x + (1 - left) * (x * x + 1);
  };
  int kind = 0;
  for (const char* name : {"honest", "if_poisoned", "if_stale", "by_address", "last_input",
                           "by_element", "first_few", "racy", "changes_input", "partial"}) {
    benchmark.add(variant(name, kind++));
  }
  return benchmark;
}

}  // namespace kernelproof::test
