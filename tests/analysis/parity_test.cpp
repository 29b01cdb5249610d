#include <algorithm>
#include <numeric>

#include <kernelproof/random.hpp>

#include "analysis/parity/batch.hpp"
#include "analysis/parity/error_places.hpp"
#include "analysis/parity/layer_order.hpp"
#include "analysis/parity/rules.hpp"
#include "store/tensors/tensor_reader.hpp"
#include "tests/support/process.hpp"
#include "tests/support/tensor_files.hpp"

namespace kernelproof::test {

TEST_CASE("pieces and bands of any size read a Fortran file in C order") {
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
    TensorReader reader(find_tensor(file, ""),
                        static_cast<std::int64_t>(1 + random.below(1 << random.below(9))));
    std::vector<std::int32_t> found(stored.size());
    const std::size_t piece = 1 + random.below(stored.size());
    for (std::size_t at = 0; at < found.size(); at += piece) {
      reader.read(static_cast<std::int64_t>(at), std::as_writable_bytes(std::span(found).subspan(
                                                     at, std::min(piece, found.size() - at))));
    }
    std::iota(stored.begin(), stored.end(), 0);
    REQUIRE(found == stored);
  }
}

TEST_CASE("names sort by layer") {
  Words names = {"layer10.b", "layer2.b", "layer02.a", "head", "layer1"};
  sort_by_layer(names);
  CHECK(names == Words{"head", "layer1", "layer02.a", "layer2.b", "layer10.b"});
}

TEST_CASE("a layer's parts come before it unless an order is stated") {
  const Words usual = {"wte", "h.2.ln_1",  "h.2.attn", "h.2.mlp",
                       "h.2", "h.10.attn", "h.10",     "ln_f"};
  Words names = usual;
  Random(1).shuffle(names);
  sort_by_layer(names);
  CHECK(names == usual);
  CHECK(sort_as_stated(names, {"ln_f", "h.*.mlp", "h.*.attn", "h.*"}) == 7);
  CHECK(names ==
        Words{"ln_f", "h.2.mlp", "h.2.attn", "h.2.ln_1", "h.2", "h.10.attn", "h.10", "wte"});
}

TEST_CASE("wrong elements are placed by their rows or columns or edge") {
  const auto placed = [](const std::function<bool(int, int)>& is_off) {
    ErrorPlaces places({1, 40, 64});
    for (int i = 0; i < 40 * 64; ++i) {
      if (is_off(i / 64, i % 64)) places.add(i);
    }
    return places.text();
  };
  CHECK(placed([](int row, int) { return row == 39; }) == "in row 39 of 40 (the last)");
  CHECK(placed([](int, int column) { return column % 8 == 3; }) ==
        "in columns 3 to 59 in steps of 8");
  CHECK(placed([](int row, int column) { return row == 5 && column / 8 == 1; }) ==
        "in row 5 of 40, and in columns 8 to 15 of 64");
  CHECK(placed([](int row, int column) { return row % 39 == 0 || column % 63 == 0; }) ==
        "along the edge, at most 1 deep");
  Random random(1);
  for (const int odds : {2, 20, 200})
    CHECK(placed([&](int, int) { return random.below(odds) == 0; }) == "all over the tensor");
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
