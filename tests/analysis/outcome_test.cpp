// Each situation has one outcome, in the C++ call and in every command that reads its run.
#include <set>

#include "analysis/compare/compare.hpp"
#include "analysis/outcome/findings.hpp"
#include "store/run/case_file.hpp"
#include "tests/support/doubling.hpp"
#include "tests/support/process.hpp"

namespace kernelproof::test {
namespace {

RunResult run_into(const Benchmark& benchmark, const std::string& out) {
  return run_workloads({benchmark},
                       {.device = "cpu", .rounds = 6, .batch = 2, .threads = 1, .out = out});
}

Benchmark with_kernel(const std::function<void(std::span<float>)>& after = [](auto) {}) {
  Benchmark benchmark = doubling();
  benchmark.add(doubling_then("kernel", after));
  return benchmark;
}

Benchmark unable() {
  Benchmark benchmark = doubling();
  benchmark.add(
      cpu_variant("kernel", [](Setup&) -> CpuLaunch { throw Unavailable("no tensor cores"); }));
  return benchmark;
}

// The exit code, and the kinds of the findings that decided it.
std::string outcome_of(const Words& words) {
  const Outcome outcome = execute(Words{"kernelproof"} + words + Words{"--json"});
  INFO(outcome.err);
  const Json json = outcome.json();
  CHECK(json.at("ok").boolean() == (outcome.code == 0));
  std::set<std::string> kinds;
  for (const Json& each : json.at("findings").array()) {
    CHECK(each.at("subject").is<std::string>());
    CHECK_FALSE(each.at("message").text().empty());
    if (each.at("severity") != Json("warning")) kinds.insert(each.at("kind").text());
  }
  return fmt::format("{} {}", outcome.code, fmt::join(kinds, " "));
}

}  // namespace

TEST_CASE("a run in which nothing could be timed is not ok anywhere") {
  const Scratch scratch;
  const RunResult result = run_into(unable(), scratch / "none");
  CHECK_FALSE(result.ok);
  CHECK(result.exit_code == 3);
  CHECK(result.findings.back().kind == "nothing_timed");
  CHECK_CONTAINS(result.findings.back().message, "no tensor cores");
  CHECK(outcome_of({"show", result.folder}) == "3 nothing_timed");
  CHECK(outcome_of({"verify", result.folder}) == "3 nothing_timed");
  CHECK_CONTAINS(execute({"kernelproof", "verify", result.folder}).out, "holds no measurement");

  Benchmark partly = unable();
  partly.add(doubling_then("other", [](auto) {}));
  CHECK(run_into(partly, scratch / "partly").ok);
  partly.variants.back() = doubling_then("other", [](auto y) { y[0] = 9; });
  CHECK(run_into(partly, scratch / "wrong").exit_code == 1);  // A failure is no reason to skip.
}

TEST_CASE("a comparison whose base timed nothing exits 2 with the cause") {
  const Scratch scratch;
  const std::string good = run_into(with_kernel(), scratch / "good").folder;
  const std::string none = run_into(unable(), scratch / "none").folder;
  const std::string wrong =
      run_into(with_kernel([](auto y) { y[3] = 9; }), scratch / "wrong").folder;
  CHECK(outcome_of({"compare", wrong, good}) == "2 nothing_compared");
  CHECK(outcome_of({"compare", none, good}) == "2 nothing_compared");
  CHECK(outcome_of({"compare", none, none}) == "2 nothing_compared");
  CHECK(outcome_of({"compare", good, wrong}) == "1 failed");
  CHECK(outcome_of({"compare", good, none}) == "1 missing");
  CHECK_CONTAINS(execute({"kernelproof", "compare", wrong, good}).err, "y[3] = 9");
}

TEST_CASE("a loosened tolerance or a dropped reference or check fails a comparison") {
  const Scratch scratch;
  int runs = 0;
  const auto made = [&](std::optional<double> relative, bool has_reference, bool has_check) {
    Benchmark benchmark = with_kernel();
    benchmark.declare = [relative](Layout& layout) {
      layout.input<float>("x", layout.size);
      DeclaredBuffer& y = layout.output<float>("y", layout.size);
      if (relative) y.tolerance(0, *relative);
    };
    if (!has_reference) benchmark.reference = nullptr;
    if (has_check) {
      benchmark.check = [](Values& before, Values& after) {
        return after["y"][0] == 2 * before["x"][0] ? "" : "it is not doubled";
      };
    }
    return run_into(benchmark, scratch / std::to_string(runs++)).folder;
  };
  const auto outcome = [](const std::string& base, const std::string& now) {
    return outcome_of({"compare", base, now, "--threshold", "1e9"});
  };
  const std::string tight = made(1e-6, true, false);
  const std::string loose = made(1e-3, true, false);
  const std::string both = made(1e-6, true, true);
  const std::string checked = made({}, false, true);
  const std::string neither = made({}, false, false);
  for (const auto& [stronger, weaker] : {std::pair{tight, loose},
                                         {both, tight},
                                         {both, checked},
                                         {tight, neither},
                                         {checked, neither}}) {
    INFO(stronger << " against " << weaker);
    CHECK(outcome(stronger, weaker) == "1 loosened");
    CHECK(outcome(weaker, weaker) == "0 ");
    if (weaker != neither || stronger != tight) CHECK(outcome(weaker, stronger) == "0 ");
  }
  CHECK(outcome(checked, tight) == "0 ");
}

TEST_CASE("another default tolerance is a loosening only if the type has changed") {
  const auto terms = [](double relative, DType type) {
    return ProofTerms{.timed_calls_checked = true,
                      .tolerances = {{"y", {relative, relative}, true}},
                      .types = {{"y", type}}};
  };
  CHECK(loosenings(terms(2e-5, DType::f32), terms(9e-5, DType::f32)).empty());
  CHECK(loosenings(terms(2e-5, DType::f32), terms(2e-2, DType::bf16)).size() == 1);
}

TEST_CASE("a changed or absent file fails each reader and gives no verdict") {
  const Scratch scratch;
  const std::string good = run_into(with_kernel(), scratch / "good").folder;
  const std::string bad = scratch / "bad";
  const std::string file = GENERATE("run.json", "cases/double-64.h5");
  std::filesystem::copy(good, bad, std::filesystem::copy_options::recursive);
  GENERATE(true, false) ? void(scratch.write("bad/" + file, "junk"))
                        : void(remove(Path(bad) / "cases/double-64.h5"));
  const std::string page = scratch / "page.html";
  for (const Words& words :
       std::vector<Words>{{"show", bad},
                          {"compare", good, bad},
                          {"compare", bad, good},
                          {"compare", good + "/benchmark.json", bad + "/benchmark.json"},
                          {"history", bad},
                          {"report", bad, "--out", page},
                          {"report", good, "--against", bad, "--out", page},
                          {"report", good, bad, "--out", page}}) {
    INFO(list_text(words));
    CHECK(outcome_of(words) == "1 damage");
    const std::string text = execute(Words{"kernelproof"} + words).out;
    CHECK_CONTAINS(text, "do not match the manifest");
    CHECK(text.find("kernel_") == std::string::npos);
    CHECK(text.find("pass") == std::string::npos);
  }
  CHECK(execute({"kernelproof", "history", good, bad, "--json"}).json().at("runs").array().size() ==
        1);
}

TEST_CASE("show fails an unfinished run") {
  const Scratch scratch;
  const Path folder = run_into(with_kernel(), scratch / "run").folder;
  CHECK(outcome_of({"show", folder}) == "0 ");
  remove(folder / "manifest.json");
  CHECK(outcome_of({"show", folder}) == "1 unfinished");
}

TEST_CASE("the batches of a case that works in place are said to be unchecked") {
  const Scratch scratch;
  Benchmark negate("negate", {64}, [](Layout& layout) { layout.inout<float>("x", layout.size); });
  negate.reference = [](Values& values) {
    for (double& x : values["x"]) x = -x;
  };
  negate.add(cpu_variant("kernel", [](CpuStream& stream, const Buffers& buffers) {
    stream.launch(1, [x = std::span(buffers.data<float>("x"), 64)](const Worker&) {
      for (float& value : x) value = -value;
    });
  }));
  const std::string text =
      execute({"kernelproof", "show", run_into(negate, scratch / "run").folder}).out;
  CHECK_CONTAINS(text, "the batches of negate-64, which work in place and are never checked");
  CHECK(text.find("only at its end") == std::string::npos);
}

TEST_CASE("a kernel that calls exit does not end its caller as a success") {
  const Scratch scratch;
  const Outcome outcome =
      execute({"DECLARED=exits_in_process", "kernelproof-declared", scratch / "run"});
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, "told to exit during a measurement");
}

TEST_CASE("no stored text holds a path") {
  const Scratch scratch;
  const std::string text = "see file:///home/ada/a.py and -I/home/ada/include";
  Benchmark benchmark = with_kernel([&](auto) { throw std::runtime_error(text); });
  benchmark.add(cpu_variant("absent", [&](Setup& setup) -> CpuLaunch {
    setup.note_library("mine", text);
    throw Unavailable(text);
  }));
  const Path folder = run_into(benchmark, scratch / "run").folder;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file())
      CHECK(read_text_file(entry.path()).find("/ada") == std::string::npos);
  }
  CHECK_CONTAINS(read_case_record(folder / "cases/double-64.h5").twins[0].reason,
                 "see file:a.py and -Iinclude");
}

}  // namespace kernelproof::test
