// The faults of tests/support/planted.cpp, through the whole protocol.
#include "store/run/case_file.hpp"
#include "tests/support/runs.hpp"

namespace kernelproof::test {
namespace {

Outcome run_planted(const Scratch& scratch, const std::string& variant, const Words& more) {
  return execute(short_run(scratch, "kernelproof-planted") +
                 Words{"--variant", "right", "--variant", variant} + more);
}

}  // namespace

TEST_CASE("a faulty variant is named and has no time while the others go on") {
  using Row = std::pair<std::string, std::string>;
  const Row row = GENERATE(
      Row{"wrong", "gate reference, fixture 0: output[2, 39]"}, Row{"nan", "output[0, 1] is nan"},
      Row{"past_end", "past the end of output (element 120 of 120)"},
      Row{"before_start", "before the start of output (element -1)"},
      Row{"writes_input", "changed an input"}, Row{"noisy", "twins_agree"},
      Row{"stale", "wrong on a new input: it gave the earlier"}, Row{"idle", "is nan"},
      Row{"escaping", "is nan"}, Row{"empty", "the graph is empty"}, Row{"throws", "no plan"},
      Row{"greedy", "of memory"});
  const auto& [variant, cause] = row;
  INFO(variant);
  const Scratch scratch;
  const Outcome outcome = run_planted(scratch, variant, {"--case", "row-3x40", "--json"});
  const Json document = outcome.json();
  CHECK(outcome.code == 1);
  CHECK(at(document, "cases/row-3x40/status").text() == "fail");
  CHECK_CONTAINS(twin_state(document, "row-3x40", variant + "_graph"), cause);
  CHECK_FALSE(is_timed(document, "row-3x40", variant + "_graph"));
  CHECK_FALSE(is_timed(document, "row-3x40", variant + "_stream"));
  CHECK(is_timed(document, "row-3x40", "right_graph"));
  CHECK(at(document, "cases/row-3x40/paired_ratios").object().size() == 1);
  CHECK_FALSE(contains(read_text_file(scratch / "run/benchmark.json"), "/" + variant));
  const Outcome shown = execute({"kernelproof", "show", scratch / "run"});
  CHECK(shown.code == 1);
  CHECK_CONTAINS(shown.out, variant + " FAIL not timed");
}

TEST_CASE("a twin that fails after the rounds keeps its raw samples") {
  const Scratch scratch;
  run_planted(scratch, "stale", {"--case", "row-3x40"});
  const CaseRecord record = read_case_record(scratch / "run/cases/row-3x40.h5");
  const Samples* samples = find_named(record.samples, "stale_graph");
  REQUIRE(samples != nullptr);
  CHECK(samples->order.size() == 2);
}

TEST_CASE("a slow kernel is not taken for a hung one") {
  const Scratch
      scratch;  // Its case takes several times the limit, and so does each of its batches.
  const Outcome outcome = execute({"kernelproof-planted", "run", "--device", "cpu", "--case",
                                   "row-3x40", "--variant", "slow", "--rounds", "1", "--batch",
                                   "10", "--timeout", "2", "--out", scratch / "run"});
  INFO(outcome.out);
  CHECK(outcome.code == 0);
}

TEST_CASE("a crash or a hang costs one case") {
  using Row = std::pair<std::string, std::string>;
  const Row row = GENERATE(Row{"crash", "signal 11"}, Row{"hang", "--timeout"},
                           Row{"quit", "exited before it had finished"});
  const Scratch scratch;
  const Outcome outcome = run_planted(
      scratch, row.first, {"--case", "row-3x40", "--case", "row-4x40", "--timeout", "3", "--json"});
  const Json document = outcome.json();
  CHECK(outcome.code == 1);
  CHECK(at(document, "cases/row-3x40/status").text() == "error");
  CHECK_CONTAINS(twin_state(document, "row-3x40", row.first + "_stream"), row.second);
  CHECK(at(document, "cases/row-3x40/variants").object().empty());
  CHECK(at(document, "cases/row-4x40/status").text() == "pass");
}

TEST_CASE("a trace violation fails the case") {
  const Scratch scratch;
  const Outcome outcome =
      execute(short_run(scratch, "kernelproof-planted") +
              Words{"--case", "dag-2-balanced", "--variant", "early", "--json"});
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(twin_state(outcome.json(), "dag-2-balanced", "early_graph"), "rule dependency");
  CHECK_FALSE(is_timed(outcome.json(), "dag-2-balanced", "early_graph"));
}

TEST_CASE("being unavailable or declared non-deterministic is reported and is no failure") {
  const Scratch scratch;
  const Outcome outcome =
      run_planted(scratch, "absent", {"--variant", "declared_noisy", "--case", "row-3x40"});
  CHECK(outcome.code == 0);
  CHECK_CONTAINS(outcome.out, "absent is unavailable: not on this CPU");
  CHECK_CONTAINS(outcome.out, "declared_noisy is declared non-deterministic");
}

TEST_CASE("a case in which nothing could run is not shown as passed") {
  const Scratch scratch;
  const Outcome outcome = execute(short_run(scratch, "kernelproof-planted") +
                                  Words{"--variant", "absent", "--case", "row-3x40"});
  CHECK(outcome.code == 3);
  CHECK_CONTAINS(outcome.out, "row-3x40  n/a");
  CHECK_CONTAINS(read_text_file(scratch / "run/report.html"),
                 "row-3x40 <span class='warn'>n/a</span>");
}

TEST_CASE("what a kernel prints stays out of the JSON") {
  const Scratch scratch;
  const Outcome outcome = run_planted(scratch, "chatty", {"--case", "row-3x40", "--json"});
  CHECK(is_timed(outcome.json(), "row-3x40", "chatty_stream"));
  CHECK_CONTAINS(outcome.err, "chatter");
}

}  // namespace kernelproof::test
