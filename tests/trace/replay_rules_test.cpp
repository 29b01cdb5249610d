#include <kernelproof/random.hpp>

#include "tests/support/test.hpp"
#include "trace/graphs/call_figures.hpp"
#include "trace/graphs/replay_rules.hpp"

namespace kernelproof::test {
namespace {

CapturedGraph graph_of(const std::vector<NodeKind>& kinds, std::vector<GraphEdge> edges) {
  CapturedGraph shape{"a_graph", {}, std::move(edges)};
  for (const NodeKind kind : kinds) shape.nodes.push_back({kind});
  return shape;
}

std::string replay_breaches(const CapturedGraph& shape, const std::vector<NodeTime>& times) {
  return check_replay({}, shape, times).breaches();
}

}  // namespace

TEST_CASE("a diamond's critical path and overlap and gaps are what its times say") {
  CapturedGraph shape =
      graph_of(std::vector(4, NodeKind::kernel), {{0, 1}, {0, 2}, {1, 3}, {2, 3}});
  shape.replays = {{0, 0, 1000, 3000},     {0, 1, 4000, 6000}, {0, 2, 4500, 9500},
                   {0, 3, 12'000, 13'000}, {1, 0, 1, 2},       {1, 1, 2, 3},
                   {1, 2, 2, 3},           {1, 3, 3, 4},       {2, 1, 1, 2},
                   {2, 2, 1, 2},           {2, 3, 1, 2},       {2, 0, 1, 99'000}};
  const CallFigures call = typical_call(shape, shape.replays).value();
  CHECK(call.span_us == 12);
  CHECK(call.critical_path == std::vector<std::int64_t>{0, 2, 3});
  CHECK(call.critical_path_us == 8);
  CHECK(call.side_by_side_us == 1.5);
  CHECK(call.most_at_once == 2);
  CHECK(call.gaps == 2);
  CHECK(call.gaps_us == 3.5);
  CHECK(call.longest_gap_us == 2.5);
  CHECK(call.tasks.trace.tasks[2].worker == 1);
  shape.replays[4].node = -1;  // In another call than the typical one.
  CHECK(std::isnan(typical_call(shape, shape.replays)->critical_path_us));
  shape.replays.erase(shape.replays.begin() + 4);
  CHECK(std::isnan(typical_call(shape, shape.replays)->critical_path_us));
}

TEST_CASE("an order holds through a node without a record and a programmatic edge allows overlap") {
  using enum NodeKind;
  const CapturedGraph through = graph_of({kernel, empty, host, kernel}, {{0, 1}, {1, 2}, {2, 3}});
  CHECK(replay_breaches(through, {{0, 0, 10, 20}, {0, 3, 20, 30}}).empty());
  CHECK_CONTAINS(replay_breaches(through, {{0, 0, 10, 20}, {0, 3, 19, 30}}),
                 "node 3, kernel (19 to 30 ns) starts before");
  CHECK_CONTAINS(replay_breaches(through, {{0, 0, 10, 20}, {0, 0, 10, 20}}), "more than once");
  CHECK_CONTAINS(replay_breaches(through, {{0, 0, 20, 10}}), "rule interval");

  const CapturedGraph copying = graph_of({kernel, kernel, copy}, {{0, 1}, {1, 2}});
  CHECK(replay_breaches(copying, {{0, 0, 1, 2}, {0, 1, 2, 9000}, {0, 2, 7000, 9900}}).empty());
  CHECK_CONTAINS(replay_breaches(copying, {{0, 0, 1, 2}, {0, 1, 2, 9000}, {0, 2, 3999, 9900}}),
                 "node 2, copy");
  CHECK_CONTAINS(replay_breaches(copying, {{0, 0, 1, 3}, {0, 1, 2, 9000}, {0, 2, 9000, 9900}}),
                 "node 1, kernel");

  CapturedGraph early = graph_of({kernel, kernel}, {{0, 1, 1}});
  early.replays = {{0, 0, 1000, 5000}, {0, 1, 2000, 6000}};
  CHECK(replay_breaches(early, early.replays).empty());
  CHECK(typical_call(early, early.replays)->critical_path_us == 5);
  CHECK_CONTAINS(replay_breaches(early, {{0, 0, 10, 50}, {0, 1, 9, 60}}), "ns), starts");
}

TEST_CASE(
    "any schedule of a random graph passes and any node that is a nanosecond early is caught") {
  for (int seed = 0; seed < 100; ++seed) {
    Random random(seed);
    CapturedGraph shape;
    std::vector<std::int64_t> starts_ns;
    std::vector<std::int64_t> ends_ns;
    std::vector<std::size_t> bound;  // The records that begin as soon as they may, after another.
    for (int node = 0; node < 30; ++node) {
      const bool is_work = node == 0 || random.below(4) > 0;
      shape.nodes.push_back({is_work ? NodeKind::kernel : NodeKind::empty});
      std::int64_t ready_ns = 100;
      for (int producer = 0; producer < node; ++producer) {
        if (random.below(node) > 1) continue;
        const bool is_early = random.below(5) == 0;
        shape.edges.push_back({producer, node, is_early ? 1 : 0});
        ready_ns = std::max(ready_ns, (is_early ? starts_ns : ends_ns)[producer]);
      }
      const auto wait_ns = static_cast<std::int64_t>(is_work && node > 0 ? random.below(2) * 7 : 0);
      starts_ns.push_back(ready_ns + wait_ns);
      ends_ns.push_back(starts_ns.back() +
                        static_cast<std::int64_t>(is_work ? 1 + random.below(50) : 0));
      if (is_work && wait_ns == 0 && ready_ns > 100) bound.push_back(shape.replays.size());
      if (is_work) shape.replays.push_back({0, node, starts_ns.back(), ends_ns.back()});
    }
    INFO(seed);
    CHECK(replay_breaches(shape, shape.replays).empty());
    const CallFigures call = typical_call(shape, shape.replays).value();
    CHECK(call.critical_path_us <= call.span_us);
    for (const std::size_t moved : bound) {
      std::vector<NodeTime> times = shape.replays;
      --times[moved].start_ns;
      random.shuffle(times);
      CHECK_FALSE(replay_breaches(shape, times).empty());
    }
  }
}

}  // namespace kernelproof::test
