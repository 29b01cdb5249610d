// Kernels that look fast without being so, on every backend, and honest ones beside them.
#include "tests/support/runs.hpp"

namespace kernelproof::test {
namespace {

using Catches = std::map<std::string, std::string>;  // What each variant's failure must say.

const Catches on_every_backend = {{"by_address", "keeps a result by its address"},
                                  {"first_few", "a call left all of y unwritten"},
                                  {"racy", "a call was wrong, though the gated call was right"},
                                  {"changes_input", "changed an input"},
                                  {"partial", "of y unwritten, from"}};

void check_shortcuts(const Words& environment, const std::string& program,
                     const std::string& device, const std::string& name, Catches catches) {
  const Scratch scratch;
  const Outcome outcome =
      execute(environment + short_run(scratch, program, device) + Words{"--case", name, "--json"});
  const Json run = outcome.json();
  CHECK(outcome.code == 1);
  catches.insert(on_every_backend.begin(), on_every_backend.end());
  for (const auto& [variant, cause] : catches) {
    INFO(variant);
    CHECK_CONTAINS(twin_state(run, name, variant + "_stream"), cause);
    CHECK_FALSE(is_timed(run, name, variant + "_stream"));
    CHECK_FALSE(is_timed(run, name, variant + "_graph"));
  }
  // Where a launch costs much, remembering saves less than it takes to fail.
  for (const char* twin : {"last_input_stream", "by_element_stream"}) {
    const std::string state = twin_state(run, name, twin);
    INFO(twin << " " << state);
    CHECK((state == "pass" ? at(run.at("cases").at(name), "proof/timed_on_unseen").boolean()
                           : contains(state, "it remembers its results")));
  }
  // A checked call starts from poison, so these two were timed at the honest work.
  for (const char* twin : {"honest_graph", "if_poisoned_graph", "if_stale_stream"}) {
    CHECK(twin_state(run, name, twin) == "pass");
    CHECK(run.at("cases").at(name).at("twins").at(twin).at("checked_calls").integer() >= 4);
  }
  CHECK(run.at("cases").at(name).at("proof").at("timed_calls_checked").integer() >= 24);
  CHECK(run.at("cases").at(name).at("proof").at("weak").array().empty());
  const Outcome verified = execute(environment + Words{program, "verify", scratch / "run"});
  INFO(verified.out);
  CHECK(verified.code == 0);
}

}  // namespace

TEST_CASE("each shortcut on the CPU is named or is timed at the honest work") {
  check_shortcuts({}, "kernelproof-proofs", "cpu", "orbit-32",
                  {{"by_content", "it remembers its results"},
                   {"by_habit", "it remembers its results"},
                   {"elsewhere", "after the call had ended"},
                   {"later_elsewhere", "after the call had ended"},
                   {"in_a_probe", "leaves them to its probe"},
                   {"racy_by_right", "a call was wrong"}});
}

#ifdef KERNELPROOF_TEST_CUDA_MODEL
TEST_CASE("each shortcut on the CUDA host model is named or is timed at the honest work") {
  check_shortcuts({"KERNELPROOF_MODEL_PLANTED=1"}, "kernelproof-cuda-model", "cuda", "orbit-256",
                  {{"elsewhere", "after the call had ended"}});
}
#endif

#ifdef KERNELPROOF_TEST_VULKAN
TEST_CASE("each shortcut under Vulkan is named or is timed at the honest work") {
  check_shortcuts({}, "kernelproof-vulkan-planted", "vulkan", "orbit-8192", {});
}
#endif

TEST_CASE("a gather and a sort in place and atomic sums are not accused") {
  const Scratch scratch;
  const Outcome outcome = execute(short_run(scratch, "kernelproof-proofs") +
                                  Words{"--case", "gather-1000000x2000", "--case", "sort-64",
                                        "--case", "sort-1000", "--case", "sums-4096", "--strict"});
  INFO(outcome.out);
  CHECK(outcome.code == 0);
}

}  // namespace kernelproof::test
