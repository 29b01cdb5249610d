// Work on many elements at once gives what work on each one would.
#include <atomic>
#include <cfenv>
#include <cmath>

#include <kernelproof/random.hpp>

#include "core/stretch.hpp"
#include "core/system/bytes.hpp"
#include "core/vectors/memory_loops.hpp"
#include "tests/support/instruction_sets.hpp"

namespace kernelproof::test {

TEST_CASE("parts cover each item once and in order") {
  Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const auto items = static_cast<std::int64_t>(random.below(2 << random.below(30)));
    const auto weight = static_cast<std::int64_t>(random.below(2 << random.below(24)));
    std::int64_t next = 0;
    for (const auto& [begin, end] :
         Parts(items, weight).map([](auto first, auto last) { return std::pair(first, last); }))
      REQUIRE(begin == std::exchange(next, end));
    REQUIRE(next == items);
  }
}

TEST_CASE("tasks may nest and the first one's error is thrown after all have ended") {
  std::atomic<int> done = 0;
  const auto task = [&](std::int64_t index) {
    run_tasks(3, [&](std::int64_t /*inner*/) { ++done; });
    if (index % 4 == 3) throw InputError(std::to_string(index));
  };
  CHECK(input_error([&] { run_tasks(13, task); }) == "3");
  CHECK(done == 39);
}

TEST_CASE("a borrowed thread rounds as the caller does, and then as it did before") {
  borrow_threads([](void (*work)(void*), void* data, unsigned /*threads*/, unsigned /*flags*/) {
    std::fesetround(FE_UPWARD);
    work(data);
    CHECK(std::fegetround() == FE_UPWARD);
    std::fesetround(FE_TONEAREST);
  });
  run_tasks(4, [](std::int64_t /*index*/) { CHECK(std::fegetround() == FE_TONEAREST); });
  borrow_threads(nullptr);
}

TEST_CASE("random numbers by vectors are those of the sequence") {
  on_each_instruction_set([] {
    for (const int bits : {1, 24, 53}) {
      Random one_by_one(7, "units", bits);
      Random by_vectors = one_by_one;
      for (std::size_t count = 0; count < 20; ++count) {
        std::vector<double> units(count);
        by_vectors.units(units, bits);
        for (const double unit : units)
          REQUIRE(std::ldexp(unit, bits) == static_cast<double>(one_by_one.next() >> (64 - bits)));
      }
    }
  });
}

TEST_CASE("converting a tensor gives the bits of converting each element") {
  Random random(2);
  std::vector<double> values = {0.0, -0.0, INFINITY, -INFINITY, NAN, 65520, 65519.999, 0x1p-25};
  while (values.size() < 1500) {  // Many are ties of some type, or lie just beside one.
    const double coarse = std::ldexp(static_cast<double>(random.below(2 << random.below(26))),
                                     static_cast<int>(random.below(70)) - 50);
    const double beside = 1 + (static_cast<double>(random.below(3)) - 1) * 0x1p-40;
    values.push_back(coarse * beside * (random.below(2) == 0 ? 1 : -1));
  }
  on_each_instruction_set([&] {
    for (const DType dtype : all_dtypes) {
      INFO(dtype_name(dtype));
      Tensor each(dtype, {std::ssize(values)});
      Tensor back(DType::f64, each.shape());
      for (std::int64_t i = 0; i < each.size(); ++i) {
        each.set(i, values[i]);
        back.set(i, each.get(i));
      }
      CHECK(same_bits(Tensor::of(values).converted(dtype), each));
      CHECK(same_bits(widened(each), back));
    }
  });
}

TEST_CASE("copies and fills touch their own bytes at any alignment") {
  on_each_instruction_set([] {
    Random random(3);
    std::vector<std::byte> from(600);
    for (std::byte& byte : from) byte = static_cast<std::byte>(1 + random.below(255));
    for (int trial = 0; trial < 200; ++trial) {
      const std::size_t source = random.below(100);
      const std::size_t target = random.below(100);
      const std::size_t count = random.below(400);
      std::vector<std::byte> expected(600);
      std::vector<std::byte> found(600);
      std::copy_n(&from[source], count, &expected[target]);
      (trial % 2 == 0 ? copy_past_cache : copy_through_cache)(&found[target], &from[source], count);
      REQUIRE(found == expected);
      fill_past_cache({&found[target], count}, std::byte{0});
      REQUIRE(found == std::vector<std::byte>(600));
    }
  });
}

TEST_CASE("one changed byte of a large block is found wherever it lies") {
  const std::size_t size = (std::size_t{9} << 20) + 3;
  const auto one = allocate_bytes(size);
  const auto other = allocate_unfilled(size);
  for (const std::size_t at : {std::size_t{0}, std::size_t{2} << 20, size / 2, size - 1}) {
    copy_bytes(other.get(), {one.get(), size});
    CHECK(same_bytes(one.get(), {other.get(), size}));
    one.get()[at] = std::byte{1};
    CHECK_FALSE(same_bytes(one.get(), {other.get(), size}));
  }
}

TEST_CASE("a block is reused only once it has been let go, and never for zeros") {
  const std::size_t size = std::size_t{4} << 20;
  const BlockReuse reuse;
  auto first = allocate_unfilled(size);
  const std::byte* const address = first.get();
  std::fill_n(first.get(), size, std::byte{7});
  CHECK(allocate_unfilled(size).get() != address);
  first.reset();
  CHECK(allocate_bytes(size).get()[size / 2] == std::byte{0});
  const auto one = allocate_unfilled(size);
  const auto other = allocate_unfilled(size);
  CHECK((one.get() == address) != (other.get() == address));
}

}  // namespace kernelproof::test
