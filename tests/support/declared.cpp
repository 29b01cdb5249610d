// kernelproof-declared: workloads written with Benchmark. The variable DECLARED chooses a mistake.
#include <cstdlib>

#include <kernelproof/kernelproof.hpp>
#include <kernelproof/run.hpp>

using namespace kernelproof;

namespace {

// Several inputs and outputs of every kind of type, in two named steps.
Variant mixed_variant(const char* name, float error, int miscount) {
  return cpu_variant(name, [=](CpuStream& stream, const Buffers& buffers) {
    const std::int64_t n = buffers.size("half");
    const auto* half = buffers.data<Float16>("half");
    const auto* index = buffers.data<std::int32_t>("index");
    stream.step("gather");
    stream.launch(1, [=, picked = buffers.data<BFloat16>("picked")](const Worker&) {
      for (int i = 0; i < n; ++i) picked[i] = BFloat16(static_cast<float>(half[index[i]]));
    });
    stream.step("update");
    stream.launch(1, [=, tiny = buffers.data<float>("tiny"),
                      count = buffers.data<std::int64_t>("count")](const Worker&) {
      for (int i = 0; i < n; ++i) {
        tiny[i] = 1e-9F * static_cast<float>(half[i]) * (1 + error);
        count[i] += index[i] + miscount;
      }
    });
  });
}

Benchmark mixed(const std::string& mistake) {
  Benchmark benchmark("mixed", {{2, 5}, {3, 40}}, [mistake](Layout& layout) {
    const std::int64_t n = element_count(layout.size);
    layout.input<Float16>("half", layout.size);
    layout.input<std::int32_t>("index", {n}).range(0, static_cast<double>(n - 1));
    layout.output<BFloat16>("picked", {mistake == "empty" ? 0 : mistake == "short" ? n - 1 : n});
    layout.inout<std::int64_t>(mistake == "same_buffer" ? "half" : "count", {n});
    DeclaredBuffer& tiny = layout.output<float>("tiny", {n});
    if (mistake == "lenient") tiny.tolerance(0, 0.02);
    layout.flops = 3 * n;
  });
  benchmark.reference = [mistake](Values& values) {
    if (mistake == "throws") throw std::domain_error("no such angle");
    for (int i = 0; i < values["half"].size(); ++i) {
      values["picked"][i] = values["half"][static_cast<int>(values["index"][i])];
      values["count"][i] += values["index"][i];
      if (mistake != "forgets") values["tiny"][i] = 1e-9 * values["half"][i];
    }
  };
  if (mistake == "no_reference") benchmark.reference = nullptr;
  benchmark.add(mixed_variant("right", 0, 0));
  benchmark.add(mixed_variant(mistake == "same_variant" ? "right" : "close", 1e-6F, 0));
  benchmark.add(mixed_variant("off", 0.01F, 0));
  benchmark.add(mixed_variant("miscounts", 0, 1));
  benchmark.add(
      cpu_variant("idle", [](CpuStream& on, const Buffers&) { on.launch([](auto&) {}); }));
  benchmark.add(
      cpu_variant("mistyped", [](CpuStream&, const Buffers& all) { all.data<float>("half"); }));
  return benchmark;
}

}  // namespace

int main(int argc, char** argv) {
  const char* chosen = std::getenv("DECLARED");
  const std::string mistake = chosen != nullptr ? chosen : "";
  std::vector<Workload> workloads = {mixed(mistake)};
  if (mistake == "exits_in_process") {
    workloads[0].variants = {
        cpu_variant("exits", [](CpuStream&, const Buffers&) { std::exit(0); })};
    return run_workloads(workloads, {.device = "cpu", .out = argv[1]}).exit_code;
  }
  if (mistake == "same_workload") workloads.push_back(workloads[0]);
  return run_main(argc, argv, workloads);
}
