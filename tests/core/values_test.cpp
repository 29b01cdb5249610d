#include <algorithm>
#include <cmath>
#include <set>

#include <kernelproof/tensor.hpp>

#include "core/round_order.hpp"
#include "core/system/sha256.hpp"
#include "core/text/json.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

template <class Half>
void check_every_value_and_tie(int last_finite) {
  for (int bits = 0; bits < last_finite; ++bits) {
    Half low;
    Half high;
    low.bits = bits;
    high.bits = bits + 1;
    const double tie = (double{static_cast<float>(low)} + static_cast<float>(high)) / 2;
    const bool right = Half(static_cast<float>(low)).bits == bits &&
                       Half(tie).bits == bits + bits % 2 &&
                       Half(static_cast<float>(tie)).bits == bits + bits % 2 &&
                       Half(std::nextafter(tie, 0)).bits == bits &&
                       Half(-std::nextafter(tie, INFINITY)).bits == 0x8000 + bits + 1;
    if (!right) FAIL("at bits " << bits);
  }
}

Json random_json(Random& random, int depth) {
  switch (random.below(depth > 0 ? 7 : 5)) {
    case 0: return {};
    case 1: return random.below(2) == 0;
    case 2: return static_cast<std::int64_t>(random.next());
    case 3:
      return std::ldexp(random.uniform(-1, 1) / 3.0, static_cast<int>(random.below(200)) - 99);
    case 4: return std::string(random.below(4), "a\"\\\n"[random.below(4)]) + "µ";
    case 5: return Json::Array{random_json(random, depth - 1), random_json(random, depth - 1)};
    default: return Json::Object{{"z", random_json(random, depth - 1)}, {"a", Json::Array{}}};
  }
}

}  // namespace

TEST_CASE("half-precision types round to nearest with ties to even") {
  check_every_value_and_tie<Float16>(0x7BFF);
  check_every_value_and_tie<BFloat16>(0x7F7F);
  CHECK(Float16(65520).bits == 0x7C00);
  CHECK(Float16(-1e300).bits == 0xFC00);
  CHECK(BFloat16(1e300).bits == 0x7F80);
  CHECK(BFloat16(-1e-300).bits == 0x8000);
  CHECK(std::isnan(static_cast<float>(BFloat16(NAN))));
  CHECK(Float16(1).bits == 0x3C00);
  CHECK(BFloat16(1).bits == 0x3F80);
  CHECK(std::isnan(static_cast<float>(Float16(NAN))));
}

TEST_CASE("a tensor refuses the wrong type and an impossible shape") {
  Tensor tensor(DType::i8, {2});
  tensor.set(0, 1000);
  CHECK(tensor.get(0) == 127);
  CHECK_THROWS_AS(tensor.values<float>(), InputError);
  CHECK_THROWS_AS(element_count({2, -1}), InputError);
  CHECK_THROWS_AS(element_count({INT64_MAX / 2, 4}), ResourceError);
}

TEST_CASE("the generator is SplitMix64") {
  Random random(0);
  CHECK(random.next() == 0xE220A8397B1DCDAFU);
  CHECK(random.next() == 0x6E789E6AA1B965F4U);
}

TEST_CASE("a round's order is a permutation that depends on seed and case and round") {
  std::set<std::vector<int>> orders;
  for (int i = 0; i < 20; ++i) {
    orders.insert({round_order(i, "a", 99, 12), round_order(99, std::to_string(i), 99, 12),
                   round_order(99, "a", i, 12)});
  }
  CHECK(orders.size() == 60);
  for (std::vector<int> order : orders) {
    std::ranges::sort(order);
    CHECK(order == std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  }
}

TEST_CASE("JSON survives a round trip with its order and its doubles") {
  Random random(1);
  for (int i = 0; i < 300; ++i) {
    const Json value = random_json(random, 4);
    INFO(value.brief());
    REQUIRE(Json::parse(value.dump()) == value);
  }
}

TEST_CASE("JSON is written strictly and broken JSON is located") {
  CHECK(Json(Json::Array{NAN, INFINITY}).brief() == "[null,null]");
  CHECK_CONTAINS(input_error([] { Json::parse("{\n\"a\": }"); }), "line 2");
  CHECK_CONTAINS(input_error([] { Json::parse(std::string(100000, '[')); }), "64");
}

TEST_CASE("SHA-256 gives the standard's digest") {
  const Scratch scratch;
  CHECK(sha256_of_file(scratch.write("abc", "abc")) ==
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace kernelproof::test
