// Stress inputs and unseen ones, through whole runs in this process.
#include <kernelproof/run.hpp>

#include <unistd.h>
#include <set>

#include "analysis/compare/compare.hpp"
#include "analysis/verify/verify.hpp"
#include "tests/support/doubling.hpp"
#include "tests/support/process.hpp"

namespace kernelproof::test {
namespace {

RunResult run_one(Benchmark benchmark, const Variant& variant, const std::string& out,
                  bool no_stress = false) {
  benchmark.add(variant);
  return run_workloads(
      {benchmark},
      {.device = "cpu", .rounds = 6, .threads = 1, .out = out, .no_stress = no_stress});
}

Json case_of(const RunResult& result) {
  return at(Json::parse(result.summary_json), "cases/double-64");
}

// A call takes 2 ms, or a third of that on an input that it has kept. It keeps them from its
// `first` call on, and is wrong from the `wrong`th that it sees.
Variant keeping(std::size_t capacity, int first, const std::shared_ptr<std::set<float>>& seen,
                std::size_t wrong = SIZE_MAX) {
  const auto state = std::make_shared<std::pair<int, std::set<float>>>();
  return doubling_then("kernel", [=](std::span<float> y) {
    auto& [calls, kept] = *state;
    usleep(kept.contains(y[0]) ? 600 : 2000);
    if (++calls >= first && kept.size() < capacity) kept.insert(y[0]);
    seen->insert(y[0]);
    if (seen->size() == wrong && !kept.contains(y[0])) y[3] = 9;
  });
}

}  // namespace

TEST_CASE("a kernel that is wrong on a stress input fails and is told what to do") {
  const Scratch scratch;
  const Variant clamps = doubling_then("kernel", [](std::span<float> y) {
    for (float& value : y) value = std::clamp(value, -6.0F, 6.0F);
  });
  const RunResult result = run_one(doubling(), clamps, scratch / "run");
  const std::string& reason = result.cases[0].twins.at("kernel_graph").reason;
  CHECK_CONTAINS(reason, "wrong on an input with values of up to about 128: its ");
  CHECK_CONTAINS(reason, " is expected. If such inputs cannot occur, mark x with `.as_given()`.");
  CHECK(verify(result.folder, {doubling()}).findings.of(finding::damage).empty());

  const RunResult spared = run_one(doubling(), clamps, scratch / "spared", true);
  CHECK(spared.ok);
  CHECK_CONTAINS(list_text(verify(spared.folder, {doubling()}).statement.not_proved),
                 "right on stress inputs, of which none was tried");
}

TEST_CASE("dropping the stress inputs or declaring a precision is a loosening") {
  const Scratch scratch;
  Variant kernel = doubling_then("kernel", [](auto) {});
  const std::string base = run_one(doubling(), kernel, scratch / "base").folder;
  CHECK_CONTAINS(list_text(verify(base, {doubling()}).statement.recorded),
                 "stress inputs (large, mixed_signs, negative, small)");
  const auto loosening = [&](const RunResult& now) {
    const Changes changes = compare_paths({base}, {now.folder}, "", {});
    return changes.results[0].is_loosened ? list_text(changes.results[0].weakened) : "none";
  };
  CHECK(loosening(run_one(doubling(), kernel, scratch / "same")) == "none");
  CHECK(loosening(run_one(doubling(), kernel, scratch / "spared", true)) ==
        "the stress inputs for x were dropped");
  kernel.computes_in = "tf32";
  const RunResult coarse = run_one(doubling(), kernel, scratch / "coarse");
  CHECK(loosening(coarse) == "it now computes in tf32");
  CHECK_CONTAINS(execute({"kernelproof", "show", coarse.folder}).out, "kernel (tf32) pass");
  kernel.computes_in = "f8";
  CHECK_THROWS_WITH(run_one(doubling(), kernel, scratch / "unknown"),
                    Catch::Matchers::EndsWith("must be tf32, bf16 or f16"));
}

TEST_CASE("each shortcut that keeps results is timed on inputs that it has not seen") {
  // For all inputs, for its first four, and only once the rounds are under way.
  const auto [capacity, first] =
      GENERATE(table<std::size_t, int>({{SIZE_MAX, 0}, {4, 0}, {SIZE_MAX, 150}}));
  const Scratch scratch;
  const auto seen = std::make_shared<std::set<float>>();
  Benchmark benchmark = doubling();
  benchmark.add(keeping(capacity, first, seen));
  const RunResult result = run_workloads(
      {benchmark},
      {.device = "cpu", .rounds = 12, .batch = 8, .threads = 1, .out = scratch / "run"});
  const Json record = case_of(result);
  REQUIRE(result.ok);
  CHECK(at(record, "proof/timed_on_unseen").boolean());
  CHECK(at(record, "variants/kernel_graph/device_single_us/p10").number() >= 2000);
  CHECK(at(record, "variants/kernel_graph").find("host_batch_us") == nullptr);
  CHECK(std::ssize(*seen) > at(record, "proof/timed_calls_checked").integer());
  CHECK_CONTAINS(list_text(result.cases[0].notes), "it was timed on unseen inputs, since");
  CHECK(verify(result.folder, {benchmark}).findings.ok());
}

TEST_CASE("each shortcut that is wrong on one timed unseen input fails alone") {
  const Scratch scratch;
  Benchmark benchmark = doubling();
  benchmark.add(doubling_then("honest", [](auto) {}));
  const RunResult result =
      run_one(benchmark, keeping(1, 0, std::make_shared<std::set<float>>(), 30), scratch / "run");
  CHECK_CONTAINS(result.cases[0].twins.at("kernel_stream").reason, "The worst is y[3] = 9");
  CHECK(result.cases[0].twins.at("honest_stream").passed);
}

}  // namespace kernelproof::test
