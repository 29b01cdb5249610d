#include <dlfcn.h>
#include <link.h>

#include <kernelproof/random.hpp>
#include <kernelproof/vulkan.hpp>

#include "bench/devices/backends.hpp"
#include "bench/devices/vulkan/timestamps.hpp"
#include "store/run/case_file.hpp"
#include "tests/support/hard_rows.hpp"
#include "tests/vulkan/support.hpp"

namespace kernelproof::test {
namespace {

std::unique_ptr<Device> validated_device() {
  setenv("KERNELPROOF_VULKAN_VALIDATE", "1", 1);
  setenv("LP_NUM_THREADS", "8", 1);
  const BackendReport report = probe_vulkan(0);
  INFO(report.reason());
  REQUIRE_FALSE(report.devices.empty());
  return open_vulkan(report.devices[0].index, 0);
}

Words with_fault(const std::string& fault) {
  link_map* loader = nullptr;
  REQUIRE(dlinfo(dlopen("libvulkan.so.1", RTLD_NOW), RTLD_DI_LINKMAP, &loader) == 0);
  return {"LOADER_FAULT=" + fault, std::string("REAL_LOADER=") + loader->l_name,
          "LD_LIBRARY_PATH=" + program_path("faulty-loader")};
}

Outcome run_with(const Words& environment, const Words& options = {"--case", "row-200x128"}) {
  const Scratch scratch;
  return execute(environment + short_run(scratch, "kernelproof-planted", "vulkan") + options);
}

}  // namespace

TEST_CASE("Vulkan softmax is right for small probabilities at every kind of width") {
  const auto device = validated_device();
  for (const std::int64_t cols : {1, 128, 781, 4096, 50257}) {
    check_softmax(*device, std::vector<std::int64_t>(7, cols));
    if (cols > 1 && cols != 4096) check_narrow_softmax(*device, std::vector<std::int64_t>(7, cols));
  }
  Random random(4);
  std::vector<std::int64_t> lengths(20);
  for (std::int64_t& length : lengths)
    length = 1 + static_cast<std::int64_t>(random.below(2 << random.below(13)));
  check_softmax(*device, lengths);
}

TEST_CASE("Vulkan runs a branch in order and refuses one that is not joined") {
  const auto device = validated_device();
  const DeviceMemory memory = device->allocate(12);
  const auto branching = [&](bool joins) -> Launch {
    return [&, joins](Stream& given) {
      auto& stream = static_cast<VulkanStream&>(given);
      stream.fill(memory.get(), 1, 3);
      VulkanStream& side = stream.fork();
      side.fill(memory.get(), 2, 2);
      if (joins) stream.join(side);
      stream.fill(memory.get(), 3, 1);
    };
  };
  CHECK_CONTAINS(input_error([&] { device->enqueue(branching(false)); }), "never joined");
  device->recover();
  const Graph graph = device->capture(branching(true));
  graph.replay();
  device->synchronize();
  std::array<std::uint32_t, 3> words{};
  device->download(std::as_writable_bytes(std::span(words)), memory.get());
  CHECK(words == std::array<std::uint32_t, 3>{3, 2, 1});
  CHECK(graph.record.edges == 2);
}

TEST_CASE("Vulkan folds a grid that is past the limit of one axis") {
  check_softmax(*validated_device(), std::vector<std::int64_t>(65537, 4));
}

TEST_CASE("a Vulkan run passes with traces and is labelled as software and verifies") {
  const Scratch scratch;
  const Json run = clean_json(short_run(scratch, "kernelproof", "vulkan") +
                              Words{"--case", "row-7x781", "--case", "dag-8-ragged"});
  CHECK(is_timed(run, "row-7x781", "fused_graph"));
  CHECK(is_timed(run, "dag-8-ragged", "dag_graph"));
  CHECK_CONTAINS(twin_state(run, "dag-8-ragged", "phased_graph"),
                 "unavailable: its barriers would spin");
  CHECK(at(run, "cases/row-7x781/graphs/staged_graph/nodes").integer() == 4);
  const Json verified = clean_json({"kernelproof", "verify", scratch / "run"});
  CHECK(verified.at("traces_rechecked").integer() == 8);
  CHECK_CONTAINS(verified.at("unchecked").brief(), "placement is unchecked");
  if (!at(run, "device/software").boolean()) return;
  CHECK_CONTAINS(execute({"kernelproof", "show", scratch / "run"}).out,
                 "its times are not a GPU's");
  CHECK_CONTAINS(read_text_file(scratch / "run/report.html"), "software device");
}

TEST_CASE("a faulty shader fails alone and a grid past a limit is refused by name") {
  const Scratch scratch;
  const Json run = clean_json(short_run(scratch, "kernelproof-vulkan-planted", "vulkan"), 1);
  CHECK(twin_state(run, "twice-100", "right_graph") == "pass");
  CHECK_CONTAINS(twin_state(run, "twice-100", "overrun_graph"), "past the end of y");
  CHECK_CONTAINS(twin_state(run, "twice-100", "short_stream"), "y[99] = nan");
  CHECK_CONTAINS(twin_state(run, "twice-100", "unbound_stream"), "has the binding 1");
  CHECK_CONTAINS(twin_state(run, "twice-100", "wide_graph"), "maxComputeWorkGroupCount");
  CHECK_CONTAINS(twin_state(run, "twice-100", "atomics_graph"), "does not enable: float atomics");
  CHECK_CONTAINS(twin_state(run, "twice-100", "uniform_graph"), "binding 1 is a uniform buffer");
  CHECK_CONTAINS(twin_state(run, "twice-100", "much_shared_graph"), "98304 bytes of shared memory");
  CHECK_CONTAINS(twin_state(run, "twice-100", "many_threads_graph"), "4096 threads in a workgroup");
}

TEST_CASE("the tiled schedules give the same bits with subgroups of 4 and of 8") {
  const auto run_at = [](const std::string& width) {
    const Scratch scratch;
    execute(Words{"LP_NATIVE_VECTOR_WIDTH=" + width, "MESA_SHADER_CACHE_DISABLE=true"} +
            short_run(scratch, "kernelproof", "vulkan") +
            Words{"--case", "dag-8-ragged", "--variant", "dag"});
    return read_case_record(scratch / "run/cases/dag-8-ragged.h5");
  };
  const CaseRecord narrow = run_at("128");
  const CaseRecord wide = run_at("256");
  CHECK((!wide.device.software ||
         narrow.device.details.at("subgroup_size") != wide.device.details.at("subgroup_size")));
  CHECK(narrow.passes("dag_graph"));
  CHECK(narrow.tensor_sha256 == wide.tensor_sha256);
}

TEST_CASE("a single call's timestamps and fence are in its one submission") {
  const Scratch scratch;
  run_with(with_fault("logged") + Words{"LOADER_LOG=" + scratch / "log"},
           {"--case", "row-2x8", "--variant", "fused"});
  const std::string log = read_text_file(scratch / "log");
  CHECK_CONTAINS(log, "fenced: once stamp dispatch stamp;");
  CHECK_CONTAINS(log, "fenced: again stamp dispatch stamp;");
  CHECK_FALSE(contains(log, "bare:"));
}

TEST_CASE("a lost or hung Vulkan device costs one case and a missing barrier is reported") {
  const auto failure = [](const Words& environment) {
    const Outcome outcome = run_with(environment, {"--case", "dag-2-balanced"});
    CHECK(outcome.code == 1);
    return outcome.out;
  };
  CHECK_CONTAINS(failure(with_fault("lost")), "the Vulkan device was lost");
  CHECK_CONTAINS(failure(with_fault("hung")), "did not finish within");
  CHECK_CONTAINS(failure(with_fault("unordered") + validated), "_AFTER_WRITE");
}

TEST_CASE("what a Vulkan device lacks is named") {
  CHECK_CONTAINS(run_with(with_fault("small")).out, "maxStorageBufferRange of 65536");
  CHECK_CONTAINS(run_with(with_fault("plain")).out, "lacks: subgroup arithmetic");
  const Scratch scratch;
  scratch.write("libvulkan.so.1", "");
  for (const auto& [environment, cause] :
       {std::pair{with_fault("old"), "lacks Vulkan 1.2"},
        std::pair{Words{"VK_ICD_FILENAMES=/dev/null"}, "no Vulkan driver"},
        std::pair{Words{"LD_LIBRARY_PATH=" + scratch / ""}, "no Vulkan loader"}}) {
    const Outcome outcome = run_with(environment);
    CHECK(outcome.code == 3);
    CHECK_CONTAINS(outcome.err, cause);
  }
}

TEST_CASE("auto takes Vulkan hardware and never a software device") {
  const auto chosen = [](bool software) {
    const std::vector<BackendReport> reports = {
        {"vulkan", {{.backend = "vulkan", .software = software}}}, {"cpu", {{.backend = "cpu"}}}};
    return choose_device({"auto", {}}, reports, {"vulkan", "cpu"}).info.backend;
  };
  CHECK(chosen(false) == "vulkan");
  CHECK(chosen(true) == "cpu");
}

TEST_CASE("timestamps follow their period across a wrap of their valid bits") {
  CHECK(vulkan::timestamp_interval_us((1ULL << 36) - 10, 90, 36, 50) == 5);
  CHECK(vulkan::timestamp_interval_us(~0ULL, 999, 64, 1) == 1);
  std::vector<TaskRecord> tasks = {{.start_ns = 0xFFFFFFF0, .end_ns = 4},
                                   {.start_ns = 0xFFFFFFE0, .end_ns = 0xFFFFFFF0}};
  vulkan::unwrap_task_times(tasks, 10);
  CHECK(tasks[0].end_ns - tasks[1].start_ns == 360);
  CHECK(tasks[1].start_ns > 0);
}

}  // namespace kernelproof::test
