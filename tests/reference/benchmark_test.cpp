// The workloads of tests/support/declared.cpp.
#include "tests/support/runs.hpp"

namespace kernelproof::test {
namespace {

Outcome run_declared(const std::string& choice, const Words& names,
                     const Words& more = {"--json"}) {
  const Scratch scratch;
  return execute(Words{"DECLARED=" + choice} + short_run(scratch, "kernelproof-declared") +
                 variants(names) + more);
}

}  // namespace

TEST_CASE("a declared benchmark runs its own sizes with steps and throughput") {
  const Outcome outcome = run_declared("", {"right", "close"});
  const Json document = outcome.json();
  CHECK(outcome.code == 0);
  CHECK(document.at("cases").object().size() == 2);
  const Json& record = document.at("cases").at("mixed-3x40");
  CHECK(at(record, "problem/bytes").integer() == 120 * (2 + 4 + 2 + 2 * 8 + 4));
  CHECK(at(record, "throughput/right_graph/gflop_per_s").number() > 0);
  CHECK(at(record, "steps/right_stream").object().at(1).first == "update");
  CHECK_CONTAINS(record.at("comparisons").brief(),
                 R"("base":"right_graph","candidate":"close_graph")");
  CHECK(run_declared("", {"right"}, {"--case", "mixed-7x1"}).code == 0);
  CHECK_CONTAINS(run_declared("", {"right"}, {"--case", "mixed-7"}).err, "mixed-<n>x<n>");
}

TEST_CASE("the usual tolerance follows the data and integers are exact") {
  const Json document = run_declared("", {"off", "miscounts", "mistyped"}).json();
  CHECK_CONTAINS(twin_state(document, "mixed-2x5", "off_stream"), "The worst is tiny[");
  CHECK_CONTAINS(twin_state(document, "mixed-2x5", "miscounts_stream"), "count[0]");
  CHECK_CONTAINS(twin_state(document, "mixed-2x5", "mistyped_stream"),
                 "holds f16, but was asked for as f32");
  CHECK(run_declared("lenient", {"off"}).code == 0);
}

TEST_CASE("without a reference the majority decides and the run says so") {
  const Json three = run_declared("no_reference", {"right", "close", "off", "idle"}).json();
  CHECK_FALSE(at(three, "cases/mixed-2x5/problem/has_reference").boolean());
  CHECK(twin_state(three, "mixed-2x5", "close_graph") == "pass");
  CHECK_CONTAINS(twin_state(three, "mixed-2x5", "off_graph"), "differs from close_graph");
  CHECK_CONTAINS(twin_state(three, "mixed-2x5", "idle_graph"), "never written");
  const Json two = run_declared("no_reference", {"right", "off"}).json();
  CHECK(at(two, "cases/mixed-2x5/variants").object().empty());
  CHECK_CONTAINS(run_declared("no_reference", {"right"}, {}).out, "no reference was used");
}

TEST_CASE("a mistake in a declaration names the workload and the cause") {
  using Row = std::pair<std::string, std::string>;
  const Row row =
      GENERATE(Row{"same_workload", "two have this name"},
               Row{"same_variant", "two cpu variants are called right"},
               Row{"same_buffer", "two buffers are called \"half\""},
               Row{"empty", "\"picked\" has the shape 0"},
               Row{"short", "element 9 of \"picked\", which has 9"}, Row{"throws", "no such angle"},
               Row{"forgets", "does not compute \"tiny\""});
  const Outcome outcome = run_declared(row.first, {"right"}, {});
  CHECK(outcome.code == 2);
  CHECK_CONTAINS(outcome.out + outcome.err, "workload mixed");
  CHECK_CONTAINS(outcome.out + outcome.err, row.second);
}

}  // namespace kernelproof::test
