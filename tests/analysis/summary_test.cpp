#include "analysis/summary/summary.hpp"

#include <cmath>
#include <numeric>

#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

CaseRecord pair_of(const std::vector<double>& stream, const std::vector<double>& graph) {
  CaseRecord record;
  record.twins = {{"v_stream", "v", Mode::stream}, {"v_graph", "v", Mode::graph}};
  record.samples = {{"v_stream", {{metric::host_single, stream}}, {}},
                    {"v_graph", {{metric::host_single, graph}}, {}}};
  return record;
}

Verdict verdict(const std::vector<double>& stream, const std::vector<double>& graph) {
  return summarize_case(pair_of(stream, graph), {}).comparisons.at(0).verdict;
}

}  // namespace

TEST_CASE("percentiles interpolate linearly") {
  const Quantiles value = quantiles({40, 10, 30, 20});
  CHECK(value.p10 == 13);
  CHECK(value.median == 25);
  CHECK(value.p90 == 37);
  CHECK(std::isnan(quantiles({1, NAN, 3}).median));
}

TEST_CASE("the median of 21 values lies between the 6th and the 16th") {
  std::vector<double> values(21);
  std::iota(values.begin(), values.end(), 1);
  const Interval interval = median_interval(values).value();
  CHECK(interval.low == 6);
  CHECK(interval.high == 16);
  CHECK(std::abs(interval.confidence - 0.97340) < 1e-5);
}

TEST_CASE("ratios are paired within each round so that drift cancels") {
  CHECK(verdict({11, 22, 44, 88, 176, 352}, {10, 20, 40, 80, 160, 320}) == Verdict::faster);
  CHECK(verdict({9, 9, 9, 9, 9, 9}, {10, 10, 10, 10, 10, 10}) == Verdict::slower);
  CHECK(verdict({15, 15, 15, 15, 15, 9}, {10, 10, 10, 10, 10, 10}) == Verdict::same);
  CHECK(verdict(std::vector(9, 101.0), std::vector(9, 100.0)) == Verdict::same);
  CHECK(verdict({2, 2, 2, 2, 2}, {1, 1, 1, 1, 1}) == Verdict::too_few_rounds);
}

TEST_CASE("a failed twin's samples give no figure") {
  CaseRecord record = pair_of({2}, {1});
  record.twins[1].status = Status::fail;
  const CaseSummary summary = summarize_case(record, {});
  CHECK(summary.twins.size() == 1);
  CHECK(summary.comparisons.empty());
}

}  // namespace kernelproof::test
