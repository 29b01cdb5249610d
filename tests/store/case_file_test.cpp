#include "store/run/case_file.hpp"

#include "store/run/evidence_file.hpp"
#include "store/run/manifest.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {

TEST_CASE("a case and its traces come back from their file unchanged") {
  const Scratch scratch;
  CaseRecord record;
  record.problem.spec = {
      "row-2x3",
      {{"rows", 2}, {"kind", "µ"}, {"scale", 0.1}},
      {{"z", Role::inout, DType::bf16, {2, 3}}, {"a", Role::state, DType::u8, {}}}};
  record.notes = {"one", ""};
  record.twins = {{.name = "z_stream", .variant = "z"}, {.name = "a_graph", .mode = Mode::graph}};
  record.gates["z_stream"]["0"] = {{"reference", {false, "off", 1e-3, 7}}};
  record.samples = {{"z_stream", {{metric::host_single, {0.1, 1.0 / 3}}}, {1, 0}}};
  constexpr std::int64_t late_ns = (std::int64_t{1} << 60) + 1;
  const CaseTraces traces{{{{0, 0, 0}, {1, 0, -1}}, {{0, 1}}, {"dag"}},
                          {{"z_stream", "z", 1, 4, true, {{1, {1, 0, -1}, 3, 4, 1, 5, late_ns}}}}};
  write_case_file(scratch / "c.h5", record, traces);
  CHECK_FALSE(exists(Path(scratch / "c.h5")));
  commit_temporary(scratch / "c.h5");

  record.samples_sha256 = hash_samples(record);
  CHECK(encode(read_case_record(scratch / "c.h5")).dump() == encode(record).dump());
  const CaseTraces read = read_case_traces(scratch / "c.h5");
  CHECK(read.graph.tasks == traces.graph.tasks);
  CHECK(read.graph.dataflow_variants == traces.graph.dataflow_variants);
  CHECK(read.traces.at(0).tasks_per_sm == 4);
  CHECK(read.traces.at(0).tasks.at(0).end_ns == late_ns);
}

TEST_CASE("arrays with the same bits are stored once") {
  const Scratch scratch;
  const auto zeros = [] { return Tensor(DType::f32, {1 << 18}); };
  Tensor other = zeros();
  other.set(5, -0.0);
  EvidenceWriter writer(scratch / "t.h5");
  for (const int fixture : {0, 1}) {
    writer.add(fixture, {{},
                         {},
                         {{"a_stream", "a", true, {{"y", zeros()}}},
                          {"a_graph", "a", true, {{"y", other}}}}});
  }
  writer.finish();
  commit_temporary(scratch / "t.h5");
  CHECK(file_size(Path(scratch / "t.h5")) >> 20 == 2);
  CHECK(same_bits(hdf5::Reader(scratch / "t.h5").read("/1/a_graph/y"), other));
}

TEST_CASE("a newer format version is refused by number") {
  Json json = encode(RunRecord{});
  json["format_version"] = 99;
  CHECK_CONTAINS(input_error([&] { decode<RunRecord>(json); }), "format version 99");
}

TEST_CASE("a manifest is sorted and notices one changed byte") {
  const Scratch scratch;
  scratch.write("b", "one");
  scratch.write("a/c", "two");
  write_manifest(scratch.root(), {"b", "a/c"});
  const auto entries = read_manifest(scratch.root());
  CHECK(entries.at(0).path == "a/c");
  CHECK(manifest_mismatch(scratch.root(), entries.at(1)).empty());
  scratch.write("b", "onE");
  CHECK_CONTAINS(manifest_mismatch(scratch.root(), entries.at(1)), "SHA-256");
}

}  // namespace kernelproof::test
