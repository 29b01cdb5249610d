// 16-bit softmax, and runs that keep only the hashes of their tensors.
#include <kernelproof/kernelproof.hpp>

#include "core/system/files.hpp"
#include "tests/support/runs.hpp"

namespace kernelproof::test {

TEST_CASE("a run that keeps only hashes says so and can be resumed and exported") {
  const Scratch scratch;
  const Words command = short_run(scratch) + Words{"--case",         "row-13x300-f16", "--case",
                                                   "dag-2-balanced", "--tensors",      "hashes"};
  const Outcome run = execute(command + Words{"--strict"});
  REQUIRE(run.code == 0);
  CHECK_FALSE(exists(Path(scratch / "run/tensors/row-13x300-f16.h5")));
  const Outcome verified = execute({"kernelproof", "verify", scratch / "run"});
  CHECK(verified.code == 0);
  CHECK_CONTAINS(verified.out, "unchecked the outputs, since this run kept only the hashes");
  CHECK_CONTAINS(verified.out, "0 outputs and 12 traces judged again");
  CHECK(execute({"kernelproof", "verify", scratch / "run", "--strict"}).code == 1);
  CHECK_CONTAINS(
      execute({"kernelproof", "export", scratch / "run", "--to", "flat", "--out", scratch / "flat"})
          .out,
      "holds float32 only");
  CHECK(execute({"kernelproof", "verify", scratch / "flat"}).code == 0);

  const std::string digest =
      execute({"kernelproof", "show", scratch / "run", "--json"}).json().at("digest").text();
  remove(Path(scratch / "run/manifest.json"));
  CHECK_CONTAINS(execute(command + Words{"--resume"}).out, digest);
}

TEST_CASE("a further suite skips a case that has no variant for the device") {
  const Scratch scratch;
  Workload rows = row_softmax();
  Workload dag = dag_softmax();
  rows.problem.other_suites["mine"] = {"2x9"};
  dag.problem.other_suites["mine"] = {"1-balanced"};
  for (Variant& variant : dag.variants)
    variant.name += "_" + std::exchange(variant.backend, "cuda");
  RunOptions options{.device = "cpu", .suite = "mine", .rounds = 2, .out = scratch / "run"};
  CHECK(run_workloads({rows, dag}, options).cases.size() == 1);
  CHECK_CONTAINS(read_text_file(scratch / "run/run.json"),
                 "case dag-1-balanced has no variant for cpu");
  options.suite = "yours";
  options.out = scratch / "other";
  CHECK_CONTAINS(input_error([&] { run_workloads({rows}, options); }),
                 "the suites are quick, full, large, mine");
}

TEST_CASE("an input keeps its 16-bit type only when that is asked for") {
  const Scratch scratch;
  const Tensor values =
      Tensor::of(std::vector<float>{0, 1, 2, 3, 4, -INFINITY}).converted(DType::bf16);
  write_file(scratch / "logits.bf16", {reinterpret_cast<const char*>(values.bytes().data()), 12});
  const Words input = {"--input", scratch / "logits.bf16", "--cols", "3", "--json"};
  const Json kept = execute(short_run(scratch) + input + Words{"--keep-type"}).json();
  CHECK(kept.at("cases").object().size() == 1);
  CHECK(at(kept, "cases/row-logits/problem/bytes").integer() == 24);
  CHECK(is_timed(kept, "row-logits", "fused_graph"));
  CHECK(execute({"kernelproof", "verify", scratch / "run", "--strict"}).code == 0);
  const Scratch other;
  CHECK(at(execute(short_run(other) + input).json(), "cases/row-logits/problem/bytes").integer() ==
        48);
  write_file(scratch / "logits.f64", std::string(24, '\0'));
  CHECK_CONTAINS(execute({"kernelproof", "run", "--input", scratch / "logits.f64", "--cols", "3",
                          "--keep-type"})
                     .err,
                 "keeps only f32, f16 and bf16");
}

TEST_CASE("a 16-bit softmax that is three units off in the last place fails") {
  const Scratch scratch;
  Workload rows = row_softmax();
  rows.add(cpu_variant("off", [fused = rows.variants[1]](Setup& setup) -> CpuLaunch {
    return [launch = fused.prepare(setup), y = setup.data<BFloat16>("output")](CpuStream& stream) {
      launch(stream);
      stream.launch(1, [=](const Worker&) { y[5].bits += 3; });
    };
  }));
  const RunResult result = run_workloads(
      {rows}, {.device = "cpu", .cases = {"row-3x40-bf16"}, .rounds = 2, .out = scratch / "run"});
  CHECK(result.cases.at(0).twins.at("fused_graph").passed);
  CHECK_CONTAINS(result.cases.at(0).twins.at("off_graph").reason, "output[0, 5]");
}

}  // namespace kernelproof::test
