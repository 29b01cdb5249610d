#include <algorithm>
#include <cmath>
#include <set>

#include "reference/gates/fixtures.hpp"
#include "reference/gates/gates.hpp"
#include "reference/softmax/problems.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

using Names = std::set<std::string>;

// A row of four equal values and a row with one mask, whose results are known exactly.
Evidence known_evidence() {
  const UserCase adopted = dag_softmax_problem().adopt_input(
      {Tensor::of<float>({3, 3, 3, 3, 7, -INFINITY, 7}), Tensor::of<std::int64_t>({0, 4, 7})});
  Evidence evidence{adopted.spec, adopted.tensors, {}};
  for (const std::string variant : {"dag", "phased", "separate"}) {
    for (const Mode mode : {Mode::stream, Mode::graph}) {
      evidence.twins.push_back({twin_name(variant, mode),
                                variant,
                                true,
                                {{"output", Tensor::of<float>({.25, .25, .25, .25, .5, 0, .5})},
                                 {"tile_max", Tensor::of<float>({3, 7})},
                                 {"tile_sum", Tensor::of<float>({4, 2})},
                                 {"row_max", Tensor::of<float>({3, 7})},
                                 {"row_sum", Tensor::of<float>({4, 2})},
                                 {"done", Tensor::of<std::int32_t>({1, 1})}}});
    }
  }
  return evidence;
}

// The gates that the first twin fails when `twins` twins hold `value` there.
Names failed_gates(const std::string& buffer, int index, double value, int twins = 2) {
  Evidence evidence = known_evidence();
  for (int i = 0; i < twins; ++i) evidence.twins[i].tensors.at(buffer).set(index, value);
  const auto results = run_gates(dag_softmax_problem(), evidence);
  CHECK(first_failure(results.back()) == nullptr);
  Names failed;
  for (const GateRecord& gate : results[0]) {
    if (!gate.finding.passed) failed.insert(gate.name);
  }
  return failed;
}

}  // namespace

TEST_CASE("each softmax gate catches the fault that it exists for") {
  CHECK(failed_gates("output", 0, .25).empty());
  CHECK(failed_gates("output", 0, .25 + 6e-6) == Names{"reference"});
  CHECK(failed_gates("output", 5, 1e-20) == Names{"range"});
  CHECK(failed_gates("output", 5, -1e-20) == Names{"range"});
  CHECK(failed_gates("output", 0, .25 + 3e-5) == Names{"reference", "row_sums"});
  CHECK(failed_gates("output", 0, NAN) == Names{"reference", "range", "row_sums"});
  for (const char* buffer : {"tile_max", "tile_sum", "row_max", "row_sum"}) {
    CHECK(failed_gates(buffer, 1, 2.001) == Names{"intermediates"});
  }
  CHECK(failed_gates("done", 1, 2) == Names{"counters"});
}

TEST_CASE("a difference within the tolerance still breaks bit agreement") {
  CHECK(failed_gates("output", 0, .25 + 4e-6, 1) == Names{"twins_agree"});
  CHECK(failed_gates("output", 0, .25 + 4e-6, 2) == Names{"variants_agree"});
}

TEST_CASE("an infinity passes only where the same one is expected") {
  const auto passes = [](double value, double expected) {
    ErrorTally tally("y", {1}, {1e9, 1});
    tally.add(0, value, expected);
    return tally.finding().passed;
  };
  CHECK(passes(-INFINITY, -INFINITY));
  CHECK_FALSE(passes(INFINITY, -INFINITY));
  CHECK_FALSE(passes(1, INFINITY));
  CHECK_FALSE(passes(NAN, NAN));
}

TEST_CASE("ragged rows are shuffled by seed and hold as much as balanced rows") {
  const Problem problem = dag_softmax_problem();
  const Case spec = problem.parse("128-ragged");
  const Tensor offsets = make_constants(problem, spec, 1).at("offsets");
  std::multiset<double> lengths;
  for (int row = 0; row < 128; ++row) lengths.insert(offsets.get(row + 1) - offsets.get(row));
  CHECK(lengths.count(36864) == 16);
  CHECK(lengths.count(4096) == 112);
  CHECK_FALSE(same_bits(offsets, make_constants(problem, spec, 2).at("offsets")));
}

TEST_CASE("fixtures repeat for a seed and mix the kinds of row") {
  const Problem problem = row_softmax_problem();
  const Case spec = problem.parse("12x64");
  const auto input = [&](int seed, int fixture) {
    return make_fixture(problem, spec, make_constants(problem, spec, seed), seed, fixture)
        .at("input");
  };
  const Tensor first = input(1, 0);
  CHECK(same_bits(first, input(1, 0)));
  CHECK_FALSE(same_bits(first, input(1, 1)));
  CHECK_FALSE(same_bits(first, input(2, 0)));
  const auto values = first.values<float>();
  CHECK(std::ranges::max(values) > 100);
  CHECK(std::ranges::count(values, -INFINITY) > 0);
  CHECK(std::ranges::any_of(values, [](float x) { return std::isfinite(x) && x < -120; }));
}

}  // namespace kernelproof::test
