#include "store/files/file_type.hpp"

#include <kernelproof/random.hpp>

#include "core/dtype.hpp"
#include "tests/support/process.hpp"
#include "tests/support/tensor_files.hpp"

namespace kernelproof::test {
namespace {

using namespace std::string_literals;

struct Foreign {
  std::string name;
  std::string contents;
  std::string called;
};

const std::vector<Foreign> foreign_files = {
    {"a.json", "", "it is empty"},
    {"a.csv", "\xEF\xBB\xBF \r\n", "it is empty"},
    {"a.npy", "", "it is empty"},
    {"a.xml", "<?xml version=\"1.0\"?>\n<Catch2TestRun name=\"t\">", "Catch2"},
    {"a.xml", "<?xml version=\"1.0\"?>\n<testsuites>", "JUnit"},
    {"trace", "\n\4\x50\1\x68\1\n\2\x50\0"s, "Perfetto"},
    {"a.json", R"([{"frame": {"name": "ROOT"}, "children": []}])", "Proton"},
    {"a.json", R"({"rocprofiler-sdk-tool": []})", "rocprofv3's JSON"},
    {"a.json", R"({"learning_rate": 1})", "JSON of no kind"},
    {"a.json", "\xFF\xFE{\0}\0"s, "save it as UTF-8"},
    {"a.safetensors", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
    {"data.js", "window.BENCHMARK_DATA = {\n \"entries\": {}}", "github-action-benchmark"},
    {"a.txt", "Running ./b\nBenchmark      Time      CPU   Iterations\nBM_a 1 ns 1 ns 9\n",
     "the table that Google Benchmark prints"},
    {"a.txt", "[41] app@host\n  Metric Name  Metric Unit Metric Value\n", "Nsight Compute prints"},
    {"a.csv", "Kernel_Name,Counter_Name,Agent_Id,Queue_Id,Start_Timestamp,End_Timestamp\n",
     "table of counters"},
    {"a.csv", "Time (%),Total Time (ns),Instances,Name\n", "summary of `nsys stats`"},
    {"a.out", "NVR\0\2\0\0\0"s, "report of Nsight Compute"},
    {"a.csv", "PK\3\4 [Content_Types].xml", "spreadsheet"},
    {"a.json", "\x28\xB5\x2F\xFD", "unpack it"},
    {"a.out", "\177ELF\2\1\1\0\0"s, "a binary file of no kind"},
    {"notes.md", "[a link](to) and {a brace}\n", "text of no kind"}};

}  // namespace

TEST_CASE("every command refuses a foreign file as what it is") {
  const Scratch scratch;
  for (const auto& [name, contents, called] : foreign_files) {
    const std::string path = scratch.write(name, contents);
    for (const std::vector<std::string>& words : {std::vector{"kernelproof"s, "trace"s, path},
                                                  {"kernelproof", "compare", path, path},
                                                  {"kernelproof", "history", path, path},
                                                  {"kernelproof", "verify", path},
                                                  {"kernelproof", "repeat", path},
                                                  {"kernelproof", "gate", "tensors", path, path},
                                                  {"kernelproof", "gate", "quant", path}}) {
      INFO(words[1] + " " + called);
      const Outcome outcome = execute(words);
      CHECK(outcome.code == 2);
      CHECK_CONTAINS(outcome.err, path + ": it is ");
      CHECK_CONTAINS(outcome.err, called);
    }
  }
}

TEST_CASE("a file for another command names that command") {
  const Scratch scratch;
  const std::string array = scratch.write("misnamed.json", npy("(1,)", "1234"));
  const std::string results = scratch.write("r", R"(starting {"context": {}, "benchmarks": []})");
  CHECK_CONTAINS(execute({"kernelproof", "trace", array}).err, "`kernelproof gate tensors` reads");
  CHECK_CONTAINS(execute({"kernelproof", "show", results}).err, "`kernelproof compare` reads");
  CHECK(execute({"kernelproof", "gate", "tensors", array, array}).code == 0);
}

TEST_CASE("a raw array is one whatever its first bytes") {
  const Scratch scratch;
  for (const DType dtype : all_dtypes) {
    for (const char* start : {"", "PK\3\4", "\x80\2", "\x1F\x8B", "{\"benchmarks\""}) {
      CHECK(identify(scratch.write(fmt::format("x.{}", dtype_name(dtype)), start)).format ==
            FileFormat::raw_tensor);
    }
  }
}

TEST_CASE("no text above a table's header changes what the table is") {
  const Scratch scratch;
  Random random(5);
  for (int trial = 0; trial < 200; ++trial) {
    std::string text =
        std::array{"GPU name: A100, time unit: ms\n", "smem worker started\n",
                   "1,2,3,4,5,6,7,8,9\n", "[{\"ts\": 1}]\n", "Running \"benchmarks\" now"}
            .at(trial % 5);
    for (auto letters = random.below(trial < 3 ? 200'000 : 2000); letters > 0; --letters)
      text += "ab 12,;\"[]{}:\n"[random.below(14)];
    text += "\nStart (ns);Duration (ns);Device;Strm;Name\n5;2;0;7;k\n";
    const Outcome outcome = execute({"kernelproof", "trace", scratch.write("t", text)});
    REQUIRE(outcome.code == 0);
    CHECK_CONTAINS(outcome.out, "with 1 kernel,");
  }
}

}  // namespace kernelproof::test
