// Other tools' result files.
#include <kernelproof/random.hpp>

#include "analysis/compare/compare.hpp"
#include "analysis/report/report.hpp"
#include "tests/support/tensor_files.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

Timings from_entries(const std::string& benchmarks, const std::string& metric = "") {
  const Scratch scratch;
  return read_timings(
      scratch.write("b.json", "driver {1.2}\n{\"gpu\": 0}\nloading...{\"benchmarks\": [" +
                                  benchmarks + "]}\ndone"),
      metric);
}

const std::string nvbench_file = R"({"devices": [{"id": 0, "name": "Toy"}], "benchmarks": [
  {"name": "empty", "states": null}, {"name": "scan", "states": [
  {"name": "N=1", "is_skipped": true, "skip_reason": "too small", "summaries": null},
  {"name": "N=2", "device": 0, "summaries": [
    {"tag": "nv/cold/sample_size", "data": [{"name": "value", "value": "2"}]},
    {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.5"}]},
    {"tag": "nv/cold/time/gpu/stdev/relative", "data": [{"name": "value", "value": "0.25"}]},
    {"tag": "nv/json/bin:nv/cold/sample_times", "data": [{"name": "filename", "value": "/gone/x.json-bin/0.bin"}]}]}]}]})";
const std::string pytest_file = R"({"benchmarks": [
  {"name": "t", "fullname": "a.py::t", "stats": {"mean": 2, "stddev": 0.5, "rounds": 9}},
  {"name": "t", "fullname": "b.py::t", "stats": {"data": [1, 3]}}], "commit_info": {"id": "abc", "dirty": true}})";
const std::string csv_file =
    "Running ./bench\nname,iterations,real_time,cpu_time,time_unit,error_occurred,error_message\n"
    "\"BM<\"\"a\"\", 1>\",9,2,2,ms,,\n\"BM<\"\"a\"\", 1>\",9,4,4,ms,,\n\"BM_BigO\",,1,1,N,,\n"
    "\"b_mean\",5,7,7,us,,\n\"b_stddev\",5,1,1,us,,\n\"c\",,,,,true,\"no GPU\"\n";

}  // namespace

TEST_CASE("Google Benchmark's units are converted and its aggregates are no samples") {
  const Timings timings = from_entries(R"(
    {"name": "a", "real_time": 1500, "time_unit": "ns", "rate": NaN},
    {"name": "own_mean", "real_time": 2, "time_unit": "ms"},
    {"name": "a", "real_time": 2.5, "time_unit": "us", "rate": -Infinity, "RMS": 1, "Name": 2},
    {"name": "a_mean", "real_time": 2000}, {"name": "a_stddev", "real_time": 0},
    {"name": "a_BigO", "big_o": "N"}, {"name": "a_RMS", "rms": 0.1},
    {"name": "b_mean", "run_name": "b", "run_type": "aggregate", "repetitions": 4, "real_time": 1000},
    {"name": "c", "error_occurred": true, "error_message": "no GPU", "real_time": 0})");
  REQUIRE(timings.benchmarks.size() == 4);
  CHECK(timings.benchmarks[0].samples_us == std::vector{1.5, 2.5});
  CHECK(timings.benchmarks[1].samples_us == std::vector{2000.0});
  CHECK(timings.benchmarks[2].moments.value().count == 4);
  CHECK(timings.benchmarks[3].status == Status::fail);
  CHECK_CONTAINS(
      input_error([] { from_entries(R"({"name": "a", "real_time": 1, "time_unit": "h"})"); }),
      "line 3");
  CHECK_CONTAINS(input_error([] { from_entries(R"({"name": "a", "rate": 1})", "rate"); }),
                 "no time called rate");
}

TEST_CASE("benchmarks of one name stay apart and a time of 0 equals itself") {
  const Timings timings = from_entries(
      R"({"name": "a", "family_index": 1, "real_time": 0}, {"name": "a", "family_index": 0, "real_time": 1000})");
  CHECK(timings.benchmarks.at(0).samples_us == std::vector{1.0});
  CHECK(timings.benchmarks.at(1).name == "a #2");
  const Changes changes = compare_timings({timings}, {timings}, {});
  CHECK_FALSE(changes.alarming());
  CHECK(changes.results[1].median.estimate.ratio == 1);
}

TEST_CASE("Google Benchmark's CSV gives samples and moments and failures") {
  const Scratch scratch;
  const Timings timings = read_timings(scratch.write("b.txt", csv_file), "");
  REQUIRE(timings.benchmarks.size() == 3);
  CHECK(timings.benchmarks[0].name == "BM<\"a\", 1>");
  CHECK(timings.benchmarks[0].samples_us == std::vector{2000.0, 4000.0});
  CHECK(timings.benchmarks[1].moments.value().deviation_us == 1);
  CHECK(timings.benchmarks[2].reason == "no GPU");
  CHECK_CONTAINS(input_error([&] {
                   read_timings(scratch.write("b.csv", "Name;Real_Time;Time_Unit\na;1,500;ns"), "");
                 }),
                 "with no comma");
}

TEST_CASE("nvbench's samples are used if they are found and are this run's") {
  const Scratch scratch;
  const std::string file = scratch.write("n.json", nvbench_file);
  const Timings alone = read_timings(file, "");
  CHECK(alone.benchmarks.at(0).status == Status::unavailable);
  CHECK(alone.benchmarks.at(1).moments.value().deviation_us == 125'000);
  CHECK(alone.warnings.size() == 1);
  create_folder(scratch / "n.json-bin");
  scratch.write("n.json-bin/0.bin", bytes_of<float>({0.25, 0.75}));
  CHECK(read_timings(file, "").benchmarks.at(1).samples_us == std::vector{250e3, 750e3});
  scratch.write("n.json-bin/0.bin", bytes_of<float>({1, 2}));
  CHECK(read_timings(file, "").benchmarks.at(1).samples_us.empty());
  CHECK_CONTAINS(make_report({{file, file}, file}).html, "scan/N=2");
}

TEST_CASE("pytest-benchmark's results are named in full") {
  const Scratch scratch;
  const Timings timings = read_timings(scratch.write("p.json", pytest_file), "");
  CHECK(timings.commit == "abc-dirty");
  CHECK(timings.benchmarks.at(0).moments.value().mean_us == 2e6);
  CHECK(timings.benchmarks.at(1).name == "b.py::t");
  CHECK(timings.benchmarks.at(1).samples_us == std::vector{1e6, 3e6});
}

TEST_CASE("a damaged result file is refused or shows no regression against itself") {
  const Scratch scratch;
  Random random(3);
  for (int i = 0; i < 900; ++i) {
    std::string text = std::array{nvbench_file, pytest_file, csv_file}.at(i % 3);
    for (auto edits = 1 + random.below(3); edits > 0; --edits)
      text[random.below(text.size())] = "0123456789-,:[]{}\"e\n"[random.below(20)];
    const std::string file = scratch.write("x", text);
    try {
      const Changes changes = compare_paths({file}, {file}, "", {});
      REQUIRE(changes.count(Change::regression) == 0);
    } catch (const InputError& error) {
      REQUIRE_FALSE(std::string(error.what()).empty());
    }
  }
}

}  // namespace kernelproof::test
