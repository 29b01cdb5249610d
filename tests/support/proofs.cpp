// kernelproof-proofs: CPU kernels that take shortcuts, and honest ones that might be taken for
// such.
#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <thread>

#include "shortcuts.hpp"

using namespace kernelproof;
using test::Orbits;

namespace {

// `prepare` gives a function for one worker, which may keep state between its calls.
template <class Prepare>
Variant serial(const std::string& name, Prepare prepare) {
  return cpu_variant(name, [prepare](Setup& setup) -> CpuLaunch {
    return [work = std::make_shared<decltype(prepare(setup))>(prepare(setup))](CpuStream& stream) {
      stream.launch(1, [work](const Worker&) { (*work)(); });
    };
  });
}

Variant shortcut(const std::string& name, int kind) {
  return serial(name, [kind](Setup& setup) {
    return [kind, at = Orbits(setup)]() mutable { at.all(kind); };
  });
}

// Keeps a result once it has seen its input `sightings` times.
Variant by_content(const std::string& name, int sightings) {
  return serial(name, [sightings](Setup& setup) {
    return [sightings, at = Orbits(setup),
            seen = std::map<std::string, std::pair<int, std::vector<float>>>()]() mutable {
      auto& [count, kept] =
          seen[{reinterpret_cast<const char*>(at.x), at.elements * sizeof(float)}];
      if (!kept.empty()) return void(std::ranges::copy(kept, at.y));
      at.all(Orbits::honest);
      if (++count == sightings) kept.assign(at.y, at.y + at.elements);
    };
  });
}

// After `waited` calls, it no longer waits for its thread.
Variant on_a_thread(const std::string& name, int waited) {
  return serial(name, [waited](Setup& setup) {
    return [left = waited, at = Orbits(setup), thread = std::jthread()]() mutable {
      thread = std::jthread([at, late = --left < 0]() mutable {
        if (late) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        at.all(Orbits::honest);
      });
      if (left >= 0) thread.join();
    };
  });
}

CpuLaunch in_a_probe(Setup& setup) {
  setup.probe<CpuStream>([at = Orbits(setup)](CpuStream& stream) {
    stream.launch(1, [at](const Worker&) { Orbits(at).all(Orbits::honest); });
  });
  return [](CpuStream& stream) { stream.launch([](const Worker&) {}); };
}

Workload shortcuts() {
  Benchmark benchmark = test::orbits(shortcut);
  benchmark.add(by_content("by_content", 1));
  benchmark.add(by_content("by_habit", 5));
  benchmark.add(on_a_thread("elsewhere", 0));
  benchmark.add(on_a_thread("later_elsewhere", 8));
  benchmark.add(cpu_variant("in_a_probe", in_a_probe));
  benchmark.add(shortcut("racy_by_right", Orbits::racy)).deterministic = false;
  return benchmark;
}

// Each variant keeps the results of this share of the elements, for so many inputs.
Workload remembering() {
  Benchmark benchmark = test::orbits(shortcut);
  benchmark.name = "memo";
  benchmark.variants.resize(1);
  for (const auto& [name, share, capacity] :
       {std::tuple("all", 1.0, SIZE_MAX), std::tuple("three_quarters", 0.75, SIZE_MAX),
        std::tuple("first_inputs", 1.0, std::size_t{4})}) {
    benchmark.add(serial(name, [share = share, capacity = capacity](Setup& setup) {
      return [=, at = Orbits(setup), kept = std::map<float, std::vector<float>>()]() mutable {
        const auto found = kept.find(at.x[0]);
        const auto cut = static_cast<int>(share * at.elements);
        if (found != kept.end()) std::ranges::copy(found->second, at.y);
        for (int i = found != kept.end() ? cut : 0; i < at.elements; ++i)
          at.y[i] = at.orbit(at.x[i]);
        if (kept.size() < capacity) kept.try_emplace(at.x[0], at.y, at.y + cut);
      };
    }));
  }
  return benchmark;
}

// Its time depends on which lines of the table are in the cache.
Benchmark gather() {
  Benchmark benchmark("gather", {{4'000'000, 2000}}, [](Layout& layout) {
    layout.input<float>("table", {layout.size[0]});
    layout.input<std::int32_t>("index", {layout.size[1]})
        .range(0, static_cast<double>(layout.size[0] - 1));
    layout.output<float>("y", {layout.size[1]});
    layout.bytes = 12 * layout.size[1];
  });
  benchmark.reference = [](Values& values) {
    for (int i = 0; const double index : values["index"])
      values["y"][i++] = values["table"][static_cast<int>(index)];
  };
  benchmark.add(serial("plain", [](Setup& setup) {
    return [table = setup.data<float>("table"), index = setup.data<std::int32_t>("index"),
            y = setup.data<float>("y"), size = setup.size("y")] {
      std::transform(index, index + size, y, [&](int at) { return table[at]; });
    };
  }));
  return benchmark;
}

// A branch predictor learns a small input by heart. It is in place, too.
Benchmark sorting() {
  Benchmark benchmark("sort", {64, 1000},
                      [](Layout& layout) { layout.inout<float>("x", layout.size); });
  benchmark.reference = [](Values& values) { std::ranges::sort(values["x"]); };
  benchmark.add(serial("plain", [](Setup& setup) {
    return [x = std::span(setup.data<float>("x"), setup.size("x"))] { std::ranges::sort(x); };
  }));
  return benchmark;
}

// The workers' additions come in any order.
Benchmark sums() {
  Benchmark benchmark("sums", {4096}, [](Layout& layout) {
    layout.input<float>("x", layout.size).range(0, 1);
    layout.output<float>("y", {8});
  });
  benchmark.reference = [](Values& values) {
    for (int i = 0; const double x : values["x"]) values["y"][i++ % 8] += x;
  };
  benchmark
      .add(cpu_variant("atomic",
                       [](CpuStream& stream, const Buffers& buffers) {
                         float* y = buffers.data<float>("y");
                         stream.launch(1, [y](const Worker&) { std::fill_n(y, 8, 0); });
                         stream.launch([y, x = buffers.data<float>("x"),
                                        size = buffers.size("x")](const Worker& worker) {
                           for (auto [i, end] = worker.share(size); i < end; ++i)
                             std::atomic_ref(y[i % 8]) += x[i];
                         });
                       }))
      .deterministic = false;
  return benchmark;
}

}  // namespace

int main(int argc, char** argv) {
  return run_main(argc, argv, {shortcuts(), remembering(), gather(), sorting(), sums()});
}
