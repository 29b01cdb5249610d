// The CUDA backend and kernels on the host model, through the command line.
#include <set>

#include "store/run/case_file.hpp"
#include "tests/cuda/model_run.hpp"

namespace kernelproof::test {
namespace {

const Words real_variants = variants({"staged", "fused", "cudnn", "separate", "phased", "dag"});

// Without the one about the warm-up, which a busy machine may cause in any run.
Words steady_notes(const Json& summary, const std::string& case_name) {
  Words notes;
  for (const Json& note : at(summary, "cases/" + case_name + "/notes").array()) {
    if (!contains(note.text(), "still falling")) notes.push_back(note.text());
  }
  return notes;
}

}  // namespace

TEST_CASE("the device tests pass on the host model with any number of SMs") {
  const int sms = GENERATE(1, 2, 5);
  const Outcome outcome = execute(
      {fmt::format("KERNELPROOF_MODEL_SMS={}", sms), fmt::format("KERNELPROOF_MODEL_SEED={}", sms),
       "kernelproof-device-tests-model", sms == 2 ? "*" : "~[layers]~[long]"});
  CHECK_CONTAINS(outcome.out + outcome.err, "All tests passed");
}

TEST_CASE("an older GPU does without clusters and early starts and says that it lacks bf16") {
  const Scratch scratch;
  const Outcome outcome = execute(with_fault("sm_75") + short_run(scratch, model, "cuda") +
                                  variants({"fused", "separate", "stacked"}) +
                                  Words{"--case", "row-3x50257-bf16", "--case", "dag-2-balanced",
                                        "--case", "terms-8x8", "--json"});
  CHECK(outcome.code == 0);
  CHECK(is_timed(outcome.json(), "row-3x50257-bf16", "fused_graph"));
  CHECK(is_timed(outcome.json(), "dag-2-balanced", "separate_graph"));
  CHECK_CONTAINS(twin_state(outcome.json(), "terms-8x8", "stacked_graph"),
                 "unavailable: bf16 products need");
}

TEST_CASE("a further suite leaves out what does not fit in memory and says so") {
  const Scratch scratch;
  const Outcome outcome =
      run_model(scratch, {"KERNELPROOF_MODEL_MEMORY_MIB=4"},
                {"--suite", "large", "--case", "row-3x40-f16", "--variant", "cudnn"});
  CHECK(outcome.code == 0);
  CHECK_CONTAINS(outcome.out, "skipped case row-16384x16384 needs");
  CHECK_CONTAINS(outcome.out, "row-3x40-f16 pass");
  const Scratch other;
  CHECK(run_model(other, {"KERNELPROOF_MODEL_MEMORY_MIB=4"}, {"--suite", "large"}).code == 3);
}

TEST_CASE("the device tests and both workloads are clean under the sanitizers") {
  const std::string suffix = GENERATE("-asan", "-tsan");
  const Outcome tests =
      execute(sanitized("kernelproof-device-tests-model" + suffix) + Words{"~[long]"});
  CHECK_CONTAINS(tests.out + tests.err, "All tests passed");
  const Scratch scratch;
  const Outcome run = run_model(
      scratch, {}, real_variants + Words{"--case", "row-7x781", "--case", "dag-2-balanced"},
      sanitized(model + suffix));
  INFO(run.out << run.err);
  CHECK(run.code == 0);
  CHECK(run.err.empty());
}

TEST_CASE("a run on the host model is whole and says everywhere that it is simulated") {
  const Scratch scratch;
  const Outcome outcome = run_model(
      scratch, {"KERNELPROOF_MODEL_RANGES=" + scratch / "ranges"},
      real_variants + Words{"--case", "row-5x100", "--case", "dag-8-ragged", "--cache", "cold"});
  CHECK(outcome.code == 0);
  CHECK_CONTAINS(outcome.out, "row-5x100 pass (simulated: true");
  CHECK_CONTAINS(execute({"kernelproof", "show", scratch / "run"}).out, "simulated: true");
  CHECK_CONTAINS(execute({model, "devices"}).out, "simulated: true");
  for (const char* file : {"run.json", "summary.json", "benchmark.json"}) {
    CHECK_CONTAINS(read_text_file(scratch / "run/" + file), "\"simulated\": true");
  }
  const Json summary = Json::parse(read_text_file(scratch / "run/summary.json"));
  CHECK(at(summary, "cases/row-5x100/graphs/staged_graph/kernel_nodes").integer() == 4);
  CHECK(at(summary, "cases/row-5x100/variants/cudnn_graph").object().size() == 7);
  CHECK(at(summary, "cases/dag-8-ragged/variants").object().size() == 6);
  CHECK(steady_notes(summary, "dag-8-ragged").empty());
  CHECK(read_case_traces(scratch / "run/cases/dag-8-ragged.h5").traces.size() == 12);
  CHECK_CONTAINS(read_text_file(scratch / "ranges"), "row-5x100 > round 1 > fused_graph");
}

TEST_CASE("the CUDA examples pass on the host model") {
  const Scratch first;
  const Json norm =
      run_model(first, {}, {"--case", "rmsnorm-5x264", "--case", "rmsnorm-2x9", "--json"},
                {"example-rmsnorm-model"})
          .json();
  CHECK(at(norm, "cases/rmsnorm-5x264/variants").object().size() == 4);
  CHECK_CONTAINS(twin_state(norm, "rmsnorm-2x9", "tuned_graph"), "unavailable");
  const Scratch second;
  const Json step =
      run_model(second, {}, {"--case", "step-9", "--json"}, {"example-step-model"}).json();
  CHECK(is_timed(step, "step-9", "per_tensor_graph"));
  CHECK(at(step, "cases/step-9/graphs/per_tensor_graph/kernel_nodes").integer() == 200);
  CHECK(at(step, "cases/step-9/steps/per_tensor_stream").object().size() == 2);
  CHECK(steady_notes(step, "step-9").empty());
}

TEST_CASE("a user's own task graph is traced and checked") {
  const Scratch scratch;
  REQUIRE(run_model(scratch, {}, {"--case", "wavefront-6"}, {"example-wavefront-model"}).code == 0);
  const Json traces =
      execute({"kernelproof", "trace", scratch / "run", "--json"}).json().at("traces");
  REQUIRE(traces.array().size() == 4);
  CHECK(traces.array()[0].at("tasks").integer() == 36);
  CHECK(traces.array()[0].at("critical_path_tasks").integer() == 11);
  CHECK(traces.array()[0].at("simulated").boolean());
}

TEST_CASE("a faulty CUDA variant fails alone") {
  using Row = std::array<std::string, 3>;
  const Row row =
      GENERATE(Row{"no_barrier", "row-3x2000", "gate reference"},
               Row{"overrun", "row-3x40", "out of bounds, past the end of output"},
               Row{"stale_epoch", "dag-2-balanced", "nan"}, Row{"escaping", "row-3x40", "is nan"},
               Row{"escaping_and_waiting", "row-3x40", "is nan"},
               Row{"spinning", "row-3x40", "waited for more than 1000 ms"},
               Row{"oversized", "row-3x40", "cudaErrorCooperativeLaunchTooLarge"});
  const auto& [variant, name, cause] = row;
  const std::string sound = name.starts_with("row") ? "fused" : "separate";
  const Scratch scratch;
  const Outcome outcome = run_model(scratch, {"KERNELPROOF_SPIN_TIMEOUT_MS=1000"},
                                    variants({sound, variant}) + Words{"--case", name, "--json"});
  INFO(variant);
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(twin_state(outcome.json(), name, variant + "_graph"), cause);
  CHECK_FALSE(is_timed(outcome.json(), name, variant + "_stream"));
  CHECK(is_timed(outcome.json(), name, sound + "_graph"));
}

TEST_CASE("a sticky CUDA error costs one case") {
  using Row = std::pair<std::string, std::string>;
  const Row row = GENERATE(
      Row{"trapping", "cudaErrorLaunchFailure"}, Row{"diverging", "cudaErrorLaunchFailure"},
      Row{"host_pointer", "cudaErrorIllegalAddress"}, Row{"deserting", "cudaErrorLaunchFailure"},
      Row{"misaligned", "cudaErrorMisalignedAddress"}, Row{"host_access", "signal 11"});
  const Scratch scratch;
  const Outcome outcome = run_model(
      scratch, {}, {"--variant", row.first, "--case", "row-3x40", "--case", "row-4x40", "--json"});
  CHECK(outcome.code == 1);
  CHECK(at(outcome.json(), "cases/row-3x40/status").text() == "error");
  CHECK_CONTAINS(twin_state(outcome.json(), "row-3x40", row.first + "_stream"), row.second);
  CHECK(at(outcome.json(), "cases/row-4x40/status").text() == "pass");
}

TEST_CASE("the sanitizers catch what gives right results by luck") {
  using Row = std::array<std::string, 4>;
  const Row row =
      GENERATE(Row{"-tsan", "weak_atomic", "dag-2-balanced", "data race"},
               Row{"-tsan", "no_barrier", "row-3x2000", "data race"},
               Row{"-tsan", "peeking", "row-3x40", "data race"},
               Row{"", "no_wait", "dag-2-balanced", "did not wait for the one in front"},
               Row{"-asan", "far_store", "row-3x40", "WRITE of size 4"});
  const Scratch scratch;
  const Outcome outcome =
      run_model(scratch, {}, {"--variant", row[1], "--case", row[2]}, sanitized(model + row[0]));
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, row[3]);
}

TEST_CASE("work that cannot be captured is timed on a stream and its call is named") {
  const Scratch scratch;
  const Outcome outcome = run_model(
      scratch, {}, variants({"waiting", "allocating"}) + Words{"--case", "row-3x40", "--json"});
  CHECK(outcome.code == 0);
  CHECK(is_timed(outcome.json(), "row-3x40", "waiting_stream"));
  CHECK_CONTAINS(twin_state(outcome.json(), "row-3x40", "waiting_graph"),
                 "unavailable: it calls cudaStreamSynchronize");
  CHECK_CONTAINS(twin_state(outcome.json(), "row-3x40", "allocating_graph"), "it calls cudaMalloc");
  CHECK(steady_notes(outcome.json(), "row-3x40").empty());
}

TEST_CASE("CUPTI gives each call its own kernels and no others") {
  const Scratch scratch;
  const Json document = run_model(scratch, with_fault("unit_kernels"),
                                  variants({"staged", "by_driver", "clearing"}) +
                                      Words{"--case", "row-3x40", "--cache", "cold", "--json"})
                            .json();
  for (const auto& [variant, kernels] :
       {std::pair{"staged", 4}, {"by_driver", 2}, {"clearing", 1}}) {
    for (const Mode mode : {Mode::stream, Mode::graph}) {
      const Json& metrics = at(document, "cases/row-3x40/variants/" + twin_name(variant, mode));
      CHECK(at(metrics, "kernel_busy_us/p10").number() == kernels);
      CHECK(at(metrics, "kernel_busy_us/p90").number() == kernels);
      CHECK((at(metrics, "kernel_span_us/p10").number() > kernels) == (kernels > 1));
    }
  }
}

TEST_CASE("a run goes on without unsound CUPTI records and says why") {
  using Row = std::pair<std::string, std::string>;
  const Row row =
      GENERATE(Row{"cupti_drops", "dropped records"}, Row{"cupti_zeros", "without timestamps"},
               Row{"cupti_busy", "another profiler"}, Row{"cupti_unknown", "version 990000"},
               Row{"no_libcupti", "cannot load libcupti"},
               Row{"cupti_crashes", "failed under the profiler"});
  const Scratch scratch;
  const Outcome outcome = run_model(scratch, with_fault(row.first),
                                    {"--variant", "staged", "--case", "row-3x40", "--json"});
  CHECK(outcome.code == 0);
  CHECK(at(outcome.json(), "cases/row-3x40/variants/staged_graph").object().size() == 6);
  CHECK_CONTAINS(at(outcome.json(), "cases/row-3x40/notes").brief(), row.second);
  CHECK(execute({model, "verify", scratch / "run", "--strict"}).code == 0);
}

TEST_CASE("a newer CUPTI is used and --no-cupti does without and a crash at exit loses nothing") {
  const auto metrics = [](const std::string& fault, const Words& options) {
    const Scratch scratch;
    const Outcome outcome =
        run_model(scratch, with_fault(fault),
                  Words{"--variant", "fused", "--case", "row-3x40", "--json"} + options);
    CHECK(outcome.code == 0);
    return at(outcome.json(), "cases/row-3x40/variants/fused_graph").brief() +
           fmt::format("[{}]", fmt::join(steady_notes(outcome.json(), "row-3x40"), "; "));
  };
  CHECK_CONTAINS(metrics("cupti_newer", {}), "kernel_busy_us");
  CHECK(metrics("cupti_crashes", {"--no-cupti"}).ends_with("[]"));
  const std::string after_crash = metrics("cupti_crashes_at_exit", {});
  CHECK_CONTAINS(after_crash, "kernel_busy_us");
  CHECK_CONTAINS(after_crash, "failed as it exited");
}

TEST_CASE("a GPU is timed warm and cold and one table shows each way") {
  const Scratch scratch;
  const Outcome outcome = run_model(scratch, {}, {"--variant", "fused", "--case", "row-3x40"});
  CHECK_CONTAINS(outcome.out, "warm cold batched CUPTI cold GB/s");
  CHECK_CONTAINS(outcome.out, "* The outputs fit in the cache");
  const Json summary = Json::parse(read_text_file(scratch / "run/summary.json"));
  CHECK(at(summary, "settings/cache").text() == "warm");
  CHECK(at(summary, "cases/row-3x40/variants/fused_stream/device_cold_us/median").number() > 0);
}

TEST_CASE("a full queue costs only its own twin the blocker") {
  const Scratch scratch;
  const Json run =
      run_model(scratch, with_fault("short_queue"),
                {"--case", "step-9", "--variant", "per_tensor", "--no-cupti", "--json"},
                {"example-step-model"})
          .json();
  CHECK(at(run, "cases/step-9/twins/per_tensor_stream/unblocked_rounds").integer() == 2);
  CHECK(at(run, "cases/step-9/twins/per_tensor_graph/unblocked_rounds").integer() == 0);
  CHECK(at(run, "cases/step-9/variants/per_tensor_stream/device_single_us/p90").number() < 250'000);
  CHECK_CONTAINS(at(run, "cases/step-9/notes").brief(), "of per_tensor_stream includes the gaps");
}

TEST_CASE("a run with --once marks one call of each right twin and stores nothing") {
  const Scratch scratch;
  const Outcome outcome = execute(
      {"KERNELPROOF_MODEL_PLANTED=1", "KERNELPROOF_MODEL_RANGES=" + scratch / "ranges", model,
       "run", "--once", "--case", "row-3x40", "--variant", "fused", "--variant", "overrun"});
  CHECK(outcome.code == 1);
  std::vector<std::string> marked = split(read_text_file(scratch / "ranges"), '\n');
  std::erase_if(marked, [](const std::string& line) { return !line.ends_with("profiler on"); });
  CHECK(marked == Words{"row-3x40 > fused_stream > once > profiler on",
                        "row-3x40 > fused_graph > once > profiler on"});
}

TEST_CASE("what is missing or throttled is reported and is no failure") {
  using Row = std::pair<std::string, std::string>;
  const Row row =
      GENERATE(Row{"no_libcudnn_ops", "cudnn is unavailable: cannot load libcudnn_ops.so.9"},
               Row{"no_libcudnn", "cudnn is unavailable: cannot load libcudnn.so.9"},
               Row{"no_libnvidia-ml", "no clocks or throttle reasons"},
               Row{"no_cooperative", "dag is unavailable"},
               Row{"blocking_launches", "includes the gaps between launches"},
               Row{"throttling",
                   "throttled by its power cap in 1 of 2 rounds. Note: the "
                   "SM clock moved between 1000 and 2000 MHz"});
  const Scratch scratch;
  const Outcome outcome = run_model(
      scratch, with_fault(row.first),
      variants({"cudnn", "dag"}) + Words{"--case", "row-3x40", "--case", "dag-1-balanced"});
  CHECK(outcome.code == 0);
  CHECK_CONTAINS(outcome.out, row.second);
}

TEST_CASE("a GPU that cannot be used gives exit code 3 and what to do") {
  using Row = std::pair<std::string, std::string>;
  const Row row = GENERATE(
      Row{"no_driver", "no NVIDIA driver; install one"}, Row{"old_driver", "Update the driver"},
      Row{"no_gpu", "CUDA_VISIBLE_DEVICES"}, Row{"no_code", "-DCMAKE_CUDA_ARCHITECTURES=90"},
      Row{"busy_memory", "stop other programs"});
  const Scratch scratch;
  const Outcome outcome =
      run_model(scratch, with_fault(row.first) + Words{"KERNELPROOF_MODEL_MEMORY_MIB=32"},
                {"--variant", "fused", "--case", "row-1024x1024"});
  CHECK(outcome.code == 3);
  CHECK_CONTAINS(outcome.err, row.second);
  const Scratch other;
  CHECK_CONTAINS(run_model(other, {}, {"--case", "row-65536x2048"}).err, "of device memory");
}

TEST_CASE("the tensor-core layers pass on the host model and are clean under the sanitizers") {
  const Words gate = {"gate", "layers", "--device", "cuda", "--case", "window-32x32", "--json"};
  const Outcome chained = execute(Words{model} + gate + Words{"--chain"});
  REQUIRE(chained.code == 0);
  const Json lines = chained.json().at("tensors");
  CHECK(lines.array().size() == 32);
  for (const Json& line : lines.array()) CHECK(line.at("psnr_db").number() > 65);
  for (const char* suffix : {"-asan", "-tsan"}) {
    const Outcome outcome = execute(sanitized(model + suffix) + gate + Words{"enc3", "dec2"});
    INFO(outcome.err);
    CHECK(outcome.code == 0);
  }
}

}  // namespace kernelproof::test
