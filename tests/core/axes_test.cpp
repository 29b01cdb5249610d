#include "core/axes.hpp"

#include <cmath>

#include <kernelproof/random.hpp>

#include "core/text/text.hpp"
#include "tests/support/test.hpp"

namespace kernelproof {

TEST_CASE("ranges of an axis include both ends, and floats keep their short form") {
  CHECK(values_text({powers_of_two(200, 1024)}) == "256, 512, 1024");
  CHECK(values_text({in_steps(2, 8, 3)}) == "2, 5, 8");
  CHECK(values_text({in_steps(0.1, 0.4, 0.1)}) == "0.1, 0.2, 0.3, 0.4");
  for (const AxisValues& mistake : {powers_of_two(5, 7), in_steps(8, 2), in_steps(1, 2, 0)})
    CHECK_THROWS_AS(check_axes({{mistake, "n"}}), InputError);
}

TEST_CASE("an axis that is read by the wrong name or kind says what there is") {
  const AxisPoint point({{"rows", std::int64_t{4}}, {"type", std::string("bf16")}});
  CHECK(point.number("rows") == 4);
  CHECK(point.type("type") == DType::bf16);
  CHECK_THROWS_WITH(point.integer("cols"), "there is no axis \"cols\"; the axes are rows, type");
  CHECK_THROWS_WITH(point.integer("type"), "the axis type is read with type()");
}

TEST_CASE("each combination has one name, which parses back to it, and an edited name never does") {
  Random random(5);
  for (int trial = 0; trial < 200; ++trial) {
    const auto whole = static_cast<std::int64_t>(random.next()) >> random.below(64);
    const double real =
        std::ldexp(static_cast<double>(whole), static_cast<int>(random.below(200)) - 100);
    const std::vector<Axis> axes = {{{whole, whole / 2 + 1000}, "n"},
                                    {{real}, "rate"},
                                    {{"a", "b-2"}, "way"},
                                    {{DType::f16, DType::i8}, "type"}};
    const auto all = combinations(axes);
    REQUIRE(all.size() == 8);
    const std::vector<Axis>& chosen = all[random.below(all.size())];
    std::string name = combination_text(chosen);
    CHECK(is_name_with_axes("w-" + name));
    CHECK(combination_values(parse_combination(axes, name)) == combination_values(chosen));
    name.insert(random.below(name.size() + 1), 1, "0+,= x"[random.below(6)]);
    std::vector<Axis> edited;
    try {
      edited = parse_combination(axes, name);
    } catch (const InputError&) {
      continue;
    }
    CHECK(combination_values(edited) != combination_values(chosen));
  }
}

TEST_CASE("in a pattern only the star is special") {
  CHECK(match_pattern("fill<*>/[8]?", "fill<int>/[8]?"));
  CHECK(match_pattern("*", "a/b"));
  CHECK_FALSE(match_pattern("fill[8]?", "fill8x"));
  CHECK_FALSE(match_pattern("row", "row-4x8"));
  CHECK(match_pattern("model.*.*.out", "model.3.mlp.out.out") ==
        std::vector<std::string>{"3", "mlp.out"});
  CHECK_FALSE(match_pattern("*.out", "a.output"));
  CHECK_FALSE(match_pattern("a", "ab"));
}

}  // namespace kernelproof
