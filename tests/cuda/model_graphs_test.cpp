// Forks, stored graphs and their replays on the host model, through the command line.
#include "tests/cuda/model_run.hpp"

namespace kernelproof::test {
namespace {

Words of_branches(const Words& names) {
  return variants(names) + Words{"--case", "branches-8", "--json"};
}

Json traced_graphs(const Scratch& scratch, int code = 0) {
  const Outcome outcome = execute({"kernelproof", "trace", scratch / "run", "--json"});
  CHECK(outcome.code == code);
  return outcome.json().at("graphs");
}

}  // namespace

TEST_CASE("a missing wait is caught under every seed") {
  const int seed = GENERATE(1, 2, 3, 4, 5);
  const Scratch scratch;
  const Json run = run_model(scratch, {fmt::format("KERNELPROOF_MODEL_SEED={}", seed)},
                             of_branches({"forked", "late_join", "early_fork"}))
                       .json();
  for (const char* twin :
       {"late_join_stream", "late_join_graph", "early_fork_stream", "early_fork_graph"})
    CHECK(twin_state(run, "branches-8", twin).starts_with("fail"));
  CHECK(is_timed(run, "branches-8", "forked_graph"));
}

TEST_CASE("forks are clean under the sanitizers and each twin's records match the nodes") {
  const Scratch scratch;
  const Outcome outcome = run_model(scratch, {}, of_branches({"forked", "copying", "own"}),
                                    sanitized(model + GENERATE("-asan", "-tsan")));
  INFO(outcome.err);
  REQUIRE(outcome.code == 0);
  const Json graphs = traced_graphs(scratch);
  REQUIRE(graphs.array().size() == 3);
  for (const Json& graph : graphs.array()) {
    CHECK(graph.at("replays").integer() == 2);
    CHECK(graph.at("warnings").array().empty());
    CHECK(at(graph, "graph/side_by_side_us").number() > 0);
    CHECK(at(graph, "graph/critical_path_us").number() <= at(graph, "graph/span_us").number());
    CHECK(at(graph, "stream/critical_path").array().size() >= 3);
  }
  CHECK(at(outcome.json(), "cases/branches-8/graphs/forked_graph/critical_path_us") ==
        at(graphs.array()[0], "graph/critical_path_us"));
}

TEST_CASE("a record that is a nanosecond out of order fails its twin and is kept") {
  const Scratch scratch;
  const Outcome outcome = run_model(scratch, with_fault("cupti_disorder"), of_branches({"serial"}));
  CHECK(outcome.code == 1);
  const std::string state = twin_state(outcome.json(), "branches-8", "serial_graph");
  CHECK_CONTAINS(state, "rule dependency: node 2, ");
  CHECK_CONTAINS(state, "starts before its producer, node 1, ");
  CHECK(traced_graphs(scratch, 1).array().at(0).at("violations").array().size() == 1);
  CHECK(execute({"kernelproof", "verify", scratch / "run"}).code == 0);
}

TEST_CASE("records that match no node are said to be so and are no violation") {
  const Scratch scratch;
  const Outcome outcome =
      run_model(scratch, with_fault("cupti_strangers"), of_branches({"forked"}));
  CHECK(outcome.code == 0);
  const Json summary = at(outcome.json(), "cases/branches-8");
  CHECK_CONTAINS(summary.at("notes").brief(), "could not be matched to a node");
  CHECK(std::isnan(at(summary, "graphs/forked_graph/critical_path_us").number()));
  CHECK_CONTAINS(execute({"kernelproof", "trace", scratch / "run"}).out, "4 4 in part");
  const Outcome verified = execute({"kernelproof", "verify", scratch / "run"});
  CHECK_CONTAINS(verified.out, "could not be matched to a node");
  CHECK_FALSE(contains(verified.out, "the order of the nodes"));
}

TEST_CASE("a kernel that starts early has a programmatic edge and may overlap its producer") {
  const Scratch scratch;
  REQUIRE(run_model(scratch, {}, {"--case", "dag-2-balanced", "--variant", "separate"}).code == 0);
  const Json graph = traced_graphs(scratch).array().at(0);
  CHECK(graph.at("edges").array().back().at("programmatic").boolean());
  CHECK(at(graph, "graph/side_by_side_us").number() > 0);
  CHECK(at(graph, "graph/critical_path_us").number() <= at(graph, "graph/span_us").number());
}

TEST_CASE("the examples of a fork and of a matrix product pass on the host model") {
  const Scratch first;
  const Json gated =
      run_model(first, {}, {"--case", "gated-40", "--json"}, {"example-fork-model"}).json();
  CHECK(at(gated, "cases/gated-40/graphs/serial_graph/edges").integer() == 3);
  CHECK(at(gated, "cases/gated-40/graphs/forked_graph/edges").integer() == 4);
  CHECK(gated.at("ok").boolean());
  const Scratch second;
  const Outcome product = run_model(second, {}, {"--case", "matmul-64"}, {"example-matmul-model"});
  CHECK(product.code == 0);
  CHECK_CONTAINS(product.out, "TFLOP/s");
  CHECK_FALSE(contains(product.out, "unavailable"));
}

}  // namespace kernelproof::test
