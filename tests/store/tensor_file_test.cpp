#include "store/tensors/tensor_file.hpp"

#include <kernelproof/random.hpp>

#include "store/hdf5/hdf5.hpp"
#include "tests/support/tensor_files.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

const std::vector<float> six = {1, 2, 3, 4, 5, 6};
const std::string six_header = R"({"x":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]}})";

Tensor load(const Path& path) { return read_tensor(find_tensor(path, "")); }

}  // namespace

TEST_CASE("every tensor format gives the same values") {
  const Scratch scratch;
  const Tensor expected = Tensor::of(six).reshaped({2, 3});
  hdf5::Writer writer(scratch / "a.h5");
  writer.write("/group/x", expected);
  writer.finish();
  commit_temporary(scratch / "a.h5");
  scratch.write("raw.json", "\xEF\xBB\xBF{\"shape\": [2, 3],\r\n \"dtype\": \"float32\"}\r\n");
  const std::string big_endian("\0\1\0\2\0\3\0\4\0\5\0\6", 12);
  for (const std::string& path :
       {scratch.write("c.npy", npy("(2, 3)", bytes_of(six))),
        scratch.write("f.npy", npy("(2, 3)", bytes_of<double>({1, 4, 2, 5, 3, 6}), "<f8", true)),
        scratch.write("b.NPY", npy("(2, 3)", big_endian, ">i2")),
        scratch.write("s.safetensors", safetensors(six_header, bytes_of(six))),
        scratch.write("raw.f32", bytes_of(six)), scratch / "a.h5"}) {
    INFO(path);
    CHECK(same_bits(load(path).converted(DType::f32), expected));
  }
}

TEST_CASE("a bad tensor file is refused with its name and the cause") {
  const Scratch scratch;
  const auto refusal = [&](const std::string& name, const std::string& contents) {
    std::string message = input_error([&] { load(scratch.write(name, contents)); });
    CHECK_CONTAINS(message, name);
    return message;
  };
  CHECK_CONTAINS(refusal("a.npy", npy("(2, 4)", bytes_of(six))), "truncated");
  CHECK_CONTAINS(refusal("b.npy", npy("(4000000000, 4000000000)", "")), "header is wrong");
  CHECK_CONTAINS(refusal("c.npy", npy("(3,)", bytes_of(six), "<c8")), "is complex");
  CHECK_CONTAINS(refusal("d.safetensors", std::string(16, '\x7F')), "header");
  CHECK_CONTAINS(refusal("e.f32", "12345"), "5 bytes");
  CHECK_CONTAINS(refusal("f.h5", "not HDF5"), "HDF5");
  CHECK_CONTAINS(refusal("g.txt", "1 2 3"), "name a .npy");
}

TEST_CASE("a damaged tensor file is read or refused and never takes more than its size") {
  const Scratch scratch;
  Random random(2);
  for (int i = 0; i < 1500; ++i) {
    const bool is_npy = i % 2 == 0;
    std::string bytes =
        is_npy ? npy("(2, 3)", bytes_of(six)) : safetensors(six_header, bytes_of(six));
    if (random.below(4) == 0) bytes.resize(1 + random.below(bytes.size()));
    for (auto edits = 1 + random.below(3); edits > 0; --edits) {
      bytes[random.below(bytes.size())] = "0123456789-,:[](){}\"' \xFF"[random.below(24)];
    }
    const std::string path = scratch.write(is_npy ? "x.npy" : "x.safetensors", bytes);
    try {
      const Tensor tensor = load(path);
      REQUIRE(tensor.bytes().size() <= bytes.size());
    } catch (const InputError& error) {
      REQUIRE(std::string(error.what()).starts_with(path));
    }
  }
}

}  // namespace kernelproof::test
