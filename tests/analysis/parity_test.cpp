#include <algorithm>
#include <numeric>

#include <kernelproof/random.hpp>

#include "analysis/parity/batch.hpp"
#include "analysis/parity/dumps.hpp"
#include "store/tensors/tensor_reader.hpp"
#include "tests/support/process.hpp"
#include "tests/support/tensor_files.hpp"

namespace kernelproof::test {

TEST_CASE("boxes of any size read a Fortran file in C order") {
  const Scratch scratch;
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    Shape shape(2 + random.below(3));
    for (std::int64_t& extent : shape) extent = 1 + static_cast<std::int64_t>(random.below(9));
    std::vector<std::int32_t> stored(element_count(shape));
    for (std::int32_t index = 0; index < std::ssize(stored); ++index) {
      std::int64_t place = 0;
      for (std::int64_t rest = index, axis = std::ssize(shape) - 1; axis >= 0;
           rest /= shape[axis--])
        place = place * shape[axis] + rest % shape[axis];
      stored[place] = index;
    }
    const Path file = scratch.write(
        "f.npy", npy(fmt::format("({})", fmt::join(shape, ", ")), bytes_of(stored), "<i4", true));
    const TensorReader reader(file, find_tensor(file, ""));
    std::vector<std::int32_t> found(stored.size());
    std::int32_t* next = found.data();
    const auto limit = static_cast<std::int64_t>(1 + random.below(stored.size()));
    for_each_box(shape, limit, [&](const Box& box) {
      REQUIRE(element_count(box.extent) <= limit);
      reader.read(box, reinterpret_cast<std::byte*>(next));
      next += element_count(box.extent);
    });
    std::iota(stored.begin(), stored.end(), 0);
    REQUIRE(found == stored);
  }
}

TEST_CASE("names sort by layer and patterns capture their stars") {
  Words names = {"layer10.b", "layer2.b", "layer02.a", "head", "layer1"};
  std::ranges::sort(names, in_layer_order);
  CHECK(names == Words{"head", "layer1", "layer02.a", "layer2.b", "layer10.b"});
  CHECK(match_pattern("model.*.*.out", "model.3.mlp.out.out") == Words{"3", "mlp.out"});
  CHECK_FALSE(match_pattern("*.out", "a.output"));
  CHECK_FALSE(match_pattern("a", "ab"));
}

TEST_CASE("any words survive being quoted into a command") {
  CHECK(split_command(R"(a\ b "c \"d\" \n" '' $HOME;|)") ==
        Words{"a b", "c \"d\" \\n", "", "$HOME;|"});
  CHECK_CONTAINS(input_error([] { split_command("a 'b"); }), "never closed");
  Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    Words words(1 + random.below(4));
    std::string command;
    for (std::string& word : words) {
      command += " \"";
      for (auto length = random.below(6); length > 0; --length) {
        word += " \t'\"\\;a{"[random.below(8)];
        command += std::string(word.back() == '"' || word.back() == '\\' ? "\\" : "") + word.back();
      }
      command += '"';
    }
    REQUIRE(split_command(command) == words);
  }
}

TEST_CASE("a list of inputs reads as people save it") {
  const Scratch scratch;
  const Words inputs = {scratch.write("a b;.wav", ""), scratch.write("c.wav", "")};
  CHECK(read_input_list(scratch.write(
            "list", "\xEF\xBB\xBF# clips\r\n\r\n \"" + inputs[0] + "\" \r\nc.wav")) == inputs);
  CHECK_CONTAINS(input_error([&] { read_input_list(scratch.write("list", "c.wav\n\nd.wav\n")); }),
                 "line 3: the input d.wav");
}

}  // namespace kernelproof::test
