#include "driver/processes.hpp"

#include "tests/support/test.hpp"

namespace kernelproof::test {

TEST_CASE("of several processes the replays that show a fault are the ones that are kept") {
  enum Replays { sound, failed, unmatched, absent };
  const auto kept = [](const std::vector<Replays>& of_each) {
    CaseProcesses processes({.processes = 2});
    for (std::int64_t number = 1; const Replays replays : of_each) {
      CaseRecord record{.twins = {{"v_graph", "v", Mode::graph}}, .rounds = 1};
      if (replays == failed) record.twins[0].status = Status::fail;
      record.graphs["v_graph"] = {.capture_us = static_cast<double>(number),
                                  .critical_path_us = replays <= failed ? 1 : NAN};
      CapturedGraph capture{"v_graph"};
      if (replays != absent) capture.replays = {{0, 0, number, number}};
      processes.add(record, {.captures = {capture}});
      ++number;
    }
    const std::int64_t number = processes.traces().captures.at(0).replays.at(0).start_ns;
    CHECK(processes.joined().graphs.at("v_graph").capture_us == static_cast<double>(number));
    return number;
  };
  CHECK(kept({sound, sound}) == 2);
  CHECK(kept({absent, sound}) == 2);
  CHECK(kept({unmatched, failed}) == 2);
  CHECK(kept({failed, sound}) == 1);
  CHECK(kept({unmatched, sound}) == 1);
  CHECK(kept({sound, absent}) == 1);
}

}  // namespace kernelproof::test
