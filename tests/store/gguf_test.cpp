#include "store/tensors/gguf.hpp"

#include <cmath>
#include <kernelproof/random.hpp>

#include "store/tensors/tensor_file.hpp"
#include "tests/support/process.hpp"
#include "tests/support/tensor_files.hpp"

namespace kernelproof::test {
namespace {

constexpr std::uint32_t q8_0 = 8;

// A block of Q8_0 for each quant, with a scale of a half.
std::string blocks(const std::vector<char>& quants) {
  std::string data;
  for (const char quant : quants) data += std::string{0, 0x38} + std::string(32, quant);
  return data;
}

std::string shard(std::uint32_t index, const std::string& name) {
  return gguf({gguf_number("split.no", index), gguf_number("split.count", 2)}, name, {32}, q8_0,
              blocks({1}));
}

Outcome gate_quant(const std::string& file, const Words& options) {
  return execute(Words{"kernelproof", "gate", "quant", file} + options);
}

}  // namespace

TEST_CASE("named experts are dumped whatever the alignment and the metadata") {
  const Scratch scratch;
  const std::string words =
      gguf_text("words") + bytes_of<std::uint32_t>({9, 8, 2, 0}) + gguf_text("a") + gguf_text("bc");
  const std::string file =
      scratch.write("m.gguf", gguf({words, gguf_number("general.alignment", 24)}, "w", {32, 1, 3},
                                   q8_0, blocks({2, 4, -6}), 24));
  REQUIRE(gate_quant(file, {"--tensor", "w:q8_0", "--expert", "2", "--expert", "0", "--dump",
                            scratch / "w.f32"})
              .code == 0);
  CHECK(read_text_file(scratch / "w.f32") ==
        bytes_of(std::vector(32, -3.0F)) + bytes_of(std::vector(32, 1.0F)));
  CHECK(gate_quant(file, {"--tensor", "w:Q4_K", "--dump", scratch / "x.f32"}).code == 1);
  CHECK_FALSE(exists(Path(scratch / "x.f32")));
  CHECK_CONTAINS(gate_quant(file, {"--expert", "3", "--dump", scratch / "x.f32"}).err,
                 "experts 0 to 2");
}

TEST_CASE("gate quant names where ggml differs and needs a library and something to check") {
  const Scratch scratch;
  const Words ggml = {"--ggml", program_path("libfake_ggml.so")};
  const std::string file =
      scratch.write("m.gguf", gguf({}, "w", {32, 1, 5}, q8_0, blocks({1, 99, 3, 4, 5})));
  CHECK(gate_quant(file, ggml).code == 0);
  const Outcome differing = gate_quant(file, ggml + Words{"--expert", "1"});
  CHECK(differing.code == 1);
  CHECK_CONTAINS(differing.out, "element [1, 0, 0] is 49.5, but ggml gives 49");
  CHECK(gate_quant(file, {"--ggml", scratch / "none.so"}).code == 2);
  const Outcome other = gate_quant(scratch.write("i.gguf", gguf({}, "w", {32}, 77, "")), ggml);
  CHECK(other.code == 2);
  CHECK_CONTAINS(other.out, "unsupported unknown (77)");
}

TEST_CASE("the 4-bit types with tables give the values that their formats define") {
  const Scratch scratch;
  const auto values = [&](std::uint32_t type, std::uint64_t count, const std::string& block) {
    gate_quant(scratch.write("m.gguf", gguf({}, "w", {count}, type, block)),
               {"--dump", scratch / "w.f32"});
    return read_tensor(find_tensor(scratch / "w.f32", ""));
  };
  const Tensor mxfp4 = values(39, 32, "\x81\xF7" + std::string(15, '\x18'));  // A scale of 4.
  CHECK(std::vector{mxfp4.get(0), mxfp4.get(16), mxfp4.get(17)} == std::vector{24.0, -24.0, 2.0});
  CHECK_FALSE(std::signbit(mxfp4.get(1)));
  const std::string half{0, 0x38};
  const Tensor nl = values(20, 32, half + std::string(16, '\xF0'));
  CHECK(std::vector{nl.get(0), nl.get(16)} == std::vector{-63.5, 56.5});
  const Tensor xs =
      values(23, 256, half + std::string{0x0E, 0, 0x21, 0, 0, 0} + std::string(128, '\x98'));
  CHECK(std::vector{xs.get(0), xs.get(16), xs.get(32), xs.get(64)} ==
        std::vector{0.5, 6.5, 9.0, -16.0});
}

TEST_CASE("a file of many gigabytes is checked by the rows that are needed") {
  const Scratch scratch;
  const std::string file = scratch.write("m.gguf", gguf({}, "w", {4096, 65536, 256}, q8_0, ""));
  resize_file(Path(file), std::uintmax_t{70} << 30);  // Sparse.
  const Outcome outcome = gate_quant(file, {"--ggml", program_path("libfake_ggml.so"), "--json"});
  CHECK(outcome.json().at("tensors").array().at(0).at("rows_checked").integer() == 192);
}

TEST_CASE("any shard opens a split model and a bad file is refused with its cause") {
  const Scratch scratch;
  const auto refusal = [&](const std::string& bytes, const std::string& name = "m.gguf") {
    return input_error([&] { read_gguf(scratch.write(name, bytes)); });
  };
  CHECK_CONTAINS(refusal(shard(1, "b"), "m-00002-of-00002.gguf"),
                 "m-00001-of-00002.gguf: shard 1 of 2 is missing");
  scratch.write("m-00001-of-00002.gguf", shard(0, "a"));
  CHECK(read_gguf(scratch / "m-00002-of-00002.gguf").at(0).name == "a");
  CHECK_CONTAINS(refusal(shard(0, "a")), "must end in -00001-of-00002.gguf");
  CHECK_CONTAINS(refusal(gguf({}, "w", {33}, q8_0, blocks({1, 1}))), "not whole Q8_0 blocks");
  CHECK_CONTAINS(refusal(gguf({}, "w", {32, 1ULL << 40}, q8_0, "")),
                 "truncated or its header is wrong");
  CHECK_CONTAINS(refusal(gguf({}, "w", {1ULL << 40, 1ULL << 40}, q8_0, "")),
                 "more values than any file holds");
  CHECK_CONTAINS(refusal(gguf({gguf_number("general.alignment", 0)}, "w", {32}, q8_0, blocks({1}))),
                 "alignment");
  CHECK(read_gguf(scratch.write("empty.gguf", "GGUF" + bytes_of<std::uint32_t>({3, 0, 0, 0, 0})))
            .empty());
}

TEST_CASE("a damaged GGUF file is refused or has its tensors within it") {
  const Scratch scratch;
  const std::string whole =
      gguf({gguf_number("a", 1), gguf_text("b") + bytes_of<std::uint32_t>({8}) + gguf_text("text")},
           "w", {32, 2}, q8_0, blocks({1, 2}));
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_AS(read_gguf(scratch.write("m.gguf", whole.substr(0, size))), InputError);
  }
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    std::string bytes = whole;
    bytes[random.below(128)] = static_cast<char>(random.next());
    try {
      for (const GgufTensor& tensor : read_gguf(scratch.write("m.gguf", bytes))) {
        REQUIRE(tensor.offset + tensor.type->bytes_for(element_count(tensor.shape)) <=
                std::ssize(bytes));
      }
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 200);
}

}  // namespace kernelproof::test
