// The verdicts on declared outputs, without a device: a kernel here is a function of tensors.
#include <algorithm>
#include <cmath>
#include <numeric>

#include <kernelproof/benchmark.hpp>

#include "core/dtype.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/gates.hpp"
#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

using Formula = std::function<void(Values&)>;

Benchmark one_to_one(DType from, DType to, const Shape& shape, const Formula& reference,
                     const std::function<void(DeclaredBuffer&, DeclaredBuffer&)>& declare = {}) {
  Benchmark benchmark("it", {1}, [=](Layout& layout) {
    DeclaredBuffer& x = layout.input("x", from, shape);
    DeclaredBuffer& y = layout.output("y", to, shape);
    if (declare) declare(x, y);
  });
  benchmark.reference = reference;
  return benchmark;
}

Formula each(const std::function<double(double)>& function) {
  return
      [=](Values& values) { std::ranges::transform(values["x"], values["y"].begin(), function); };
}

void running_sum(Values& values) {
  std::partial_sum(values["x"].begin(), values["x"].end(), values["y"].begin());
}

// The first failure of a kernel that rounds its formula's results once, or "passes".
std::string verdict_on(const Benchmark& benchmark, const Formula& kernel,
                       const std::string& computes_in = "", int seed = 1, bool stress = true) {
  const Problem problem = Workload(benchmark).problem;
  const Case spec = problem.parse("1");
  const Tensors given = make_fixture(problem, spec, {}, seed, 0);
  const auto judge = [&](const Tensors& inputs, const Gate& gate) {
    Evidence evidence{spec, inputs, {}};
    Values values(evidence);
    kernel(values);
    const Tensor y = values.results().at("y").converted(spec.buffer("y").dtype);
    evidence.twins = {{"it_stream", "it", true, {{"y", y}}, computes_in}};
    return gate.check(evidence).at(0);
  };
  if (const Finding found = judge(given, problem.gates[0]); !found.passed)
    return "given: " + found.message;
  for (std::size_t kind = 0; kind < Stress::kinds && stress; ++kind) {
    const std::optional<Stress> other = problem.stress(spec, given, kind);
    if (const Finding found = other ? judge(other->inputs, other->gate) : Finding{true};
        !found.passed)
      return other->name + ": " + found.message;
  }
  return "passes";
}

auto scaled_by(double factor) {
  return [factor](DeclaredBuffer& x, DeclaredBuffer& /*y*/) { x.range(-factor, factor); };
}

std::string stress_of(const std::function<void(DeclaredBuffer&, DeclaredBuffer&)>& declare,
                      const Formula& reference = each([](double x) { return x; })) {
  const Problem problem =
      Workload(one_to_one(DType::f32, DType::f32, {64}, reference, declare)).problem;
  const Case spec = problem.parse("1");
  std::vector<std::string> names;
  for (std::size_t kind = 0; kind < Stress::kinds; ++kind) {
    if (const auto stress = problem.stress(spec, make_fixture(problem, spec, {}, 1, 0), kind))
      names.push_back(stress->name);
  }
  return list_text(names);
}

}  // namespace

TEST_CASE("a correctly rounded result always passes") {
  const std::vector<DType> types = {DType::f8e4m3, DType::f8e5m2, DType::f16,
                                    DType::bf16,   DType::f32,    DType::f64};
  const std::vector<Formula> formulas = {
      each([](double x) { return std::exp(x); }),   each([](double x) { return std::log(x); }),
      each([](double x) { return 1 / x; }),         each([](double x) { return x * x * x; }),
      each([](double x) { return std::floor(x); }), running_sum};
  Random random(24);
  for (int trial = 0; trial < 400; ++trial) {
    const DType from = types[random.below(types.size())];
    const DType to = types[random.below(types.size())];
    const Shape shape = {1 + static_cast<int>(random.below(4)),
                         1 + static_cast<int>(random.below(40))};
    const double size = std::ldexp(1.0, static_cast<int>(random.below(40)) - 30);
    const Formula& formula = formulas[random.below(formulas.size())];
    const auto declare = [=](DeclaredBuffer& x, DeclaredBuffer& /*y*/) {
      x.range(-size, size).domain = {-INFINITY, INFINITY};
    };
    INFO("trial " << trial);
    REQUIRE(verdict_on(one_to_one(from, to, shape, formula, declare), formula, "", trial) ==
            "passes");
  }
}

TEST_CASE("scaling the inputs of a linear function by a power of two changes no verdict") {
  Random random(42);
  int passes = 0;
  for (int trial = 0; trial < 120; ++trial) {
    const DType dtype = trial % 2 == 0 ? DType::bf16 : DType::f32;
    const double gain = 1 + float_format(dtype).roundoff() * std::exp2(random.uniform(-2, 12));
    const Formula kernel = [gain](Values& values) {
      running_sum(values);
      for (double& y : values["y"]) y *= gain;
    };
    const auto is_right = [&](double size) {
      return verdict_on(one_to_one(dtype, dtype, {4, 24}, running_sum, scaled_by(size)), kernel, "",
                        trial, false) == "passes";
    };
    INFO("trial " << trial);
    REQUIRE(is_right(1) == is_right(std::ldexp(1.0, static_cast<int>(random.below(120)) - 60)));
    passes += is_right(1) ? 1 : 0;
  }
  CHECK((passes > 20 && passes < 100));
}

TEST_CASE("masks and outliers hide no wrong value") {
  const DType dtype = GENERATE(DType::bf16, DType::f32);
  for (const double follows_x : {0.0, 1.0}) {
    const auto masked = [=](double gain) {
      return each([=](double x) { return x < 0.7 ? -1e9 + follows_x * x * 1e3 : gain * x; });
    };
    const Benchmark benchmark = one_to_one(dtype, dtype, {8, 256}, masked(1));
    CHECK(verdict_on(benchmark, masked(1)) == "passes");
    CHECK_CONTAINS(verdict_on(benchmark, masked(0)), "given: ");
    CHECK_CONTAINS(verdict_on(benchmark, masked(1.2)), "given: ");
  }
}

TEST_CASE("NaN and overflow are right only where the reference has them") {
  const auto power = [](double x) { return std::exp(16 * x); };
  const Benchmark large = one_to_one(DType::f16, DType::f16, {256}, each(power));
  CHECK_CONTAINS(verdict_on(large, each([&](double x) { return std::min(power(x), 65504.0); })),
                 "given: ");
  CHECK_CONTAINS(verdict_on(large, each([&](double x) { return x > 0.5 ? INFINITY : power(x); })),
                 "by NaN or an infinity");
  const Benchmark roots =
      one_to_one(DType::f32, DType::f32, {256}, each([](double x) { return std::sqrt(x); }));
  CHECK_CONTAINS(verdict_on(roots, each([](double x) { return std::sqrt(std::max(x, 0.0)); })),
                 "= 0, where nan is expected");
}

TEST_CASE("an error of TF32's size is named and may be declared") {
  const Formula square = each([](double x) { return x * x; });
  const Benchmark benchmark = one_to_one(DType::f32, DType::f32, {512}, square, scaled_by(4));
  const auto through = [&](auto zero) -> Formula {
    return [&](Values& values) {
      for (double& x : values["x"]) x = static_cast<float>(decltype(zero)(x));
      square(values);
    };
  };
  CHECK_CONTAINS(verdict_on(benchmark, through(Float16())), "the size of TF32's rounding");
  CHECK(verdict_on(benchmark, through(Float16()), "tf32") == "passes");
  CHECK_CONTAINS(verdict_on(benchmark, through(BFloat16()), "tf32"), "given: ");
  CHECK_CONTAINS(verdict_on(benchmark, through(BFloat16())), "computes_in to \"bf16\"");
  CHECK(verdict_on(benchmark, through(BFloat16()), "bf16") == "passes");
}

TEST_CASE("a plain running sum in float32 is honest") {
  const Formula in_float = [](Values& values) {
    float sum = 0;
    for (int i = 0; const double x : values["x"]) values["y"][i++] = sum += static_cast<float>(x);
  };
  CHECK(verdict_on(one_to_one(DType::f32, DType::f32, {16384}, running_sum), in_float) == "passes");
}

TEST_CASE("integers above 2^53 are compared exactly") {
  const auto large = [](DeclaredBuffer& x, DeclaredBuffer& /*y*/) {
    x.fill([](Tensor& values, Random& random) {
      for (auto& value : values.values<std::int64_t>())
        value = static_cast<std::int64_t>(random.next() >> 2);
    });
  };
  const Formula exact = [](Values& values) {
    std::ranges::transform(values.integers("x"), values.integers("y").begin(),
                           [](std::int64_t x) { return x + 1; });
  };
  const Formula cut = each([](double x) { return x + 1; });
  CHECK(verdict_on(one_to_one(DType::i64, DType::i64, {64}, exact, large), exact) == "passes");
  CHECK_CONTAINS(verdict_on(one_to_one(DType::i64, DType::i64, {64}, exact, large), cut),
                 "its integers differ");
  CHECK_CONTAINS(verdict_on(one_to_one(DType::i64, DType::i64, {64}, cut, large), exact),
                 "let it use `values.integers`");
}

TEST_CASE("an integer may move across a rounding tie and nowhere else") {
  const Benchmark benchmark =
      one_to_one(DType::f16, DType::i8, {4096}, each([](double x) { return std::rint(x * 99.9); }),
                 scaled_by(1));
  const Formula in_half =
      each([](double x) { return std::rint(static_cast<float>(Float16(x * 99.9))); });
  CHECK(verdict_on(benchmark, in_half) == "passes");
  const Formula cut = each([](double x) { return std::trunc(x * 99.9); });
  CHECK_CONTAINS(verdict_on(benchmark, cut), "its integers differ");
  const auto one_step = [](DeclaredBuffer& x, DeclaredBuffer& y) {
    x.range(-1, 1);
    y.tolerance(1, 0);
  };
  CHECK(verdict_on(one_to_one(DType::f16, DType::i8, {4096}, benchmark.reference, one_step), cut) ==
        "passes");
}

TEST_CASE("each stress input finds what a kernel counts on") {
  const auto unit = [](DeclaredBuffer& x, DeclaredBuffer& /*y*/) {
    x.range(0.5, 1).domain = {-INFINITY, INFINITY};
  };
  const auto against = [](auto reference, auto kernel, auto declare) {
    return verdict_on(one_to_one(DType::bf16, DType::bf16, {256}, each(reference), declare),
                      each(kernel));
  };
  const auto same = [](double x) { return x; };
  CHECK_CONTAINS(against(
                     same, [](double x) { return std::abs(x); }, unit),
                 "mixed_signs: ");
  CHECK_CONTAINS(against(
                     same, [](double x) { return x + 1e-3; }, unit),
                 "small: ");
  CHECK_CONTAINS(against(
                     same, [](double x) { return std::clamp(x, -9.0, 9.0); }, unit),
                 "large: ");
}

TEST_CASE("a result that underflows on a stress input may be flushed to zero") {
  const auto power = [](double x) { return std::exp(-std::abs(x) - 60); };
  const Formula flushes = each([&](double x) { return power(x) < 0x1p-126 ? 0 : power(x); });
  CHECK(verdict_on(one_to_one(DType::f32, DType::f32, {256}, each(power)), flushes) == "passes");
  CHECK_CONTAINS(
      verdict_on(one_to_one(DType::f32, DType::f32, {256}, each(power), scaled_by(128)), flushes),
      "given: ");
}

TEST_CASE("stress inputs keep to what is declared and to what the reference takes") {
  CHECK(stress_of({}) == "mixed_signs, negative, small, large");
  CHECK(stress_of([](auto& x, auto&) { x.range(-2, 2); }) == "mixed_signs, negative, small");
  CHECK(stress_of([](auto& x, auto&) { x.range(0, 1); }) == "small");
  CHECK(stress_of([](auto& x, auto&) { x.range(1, 1); }) == "none");
  CHECK(stress_of([](auto& x, auto&) { x.as_given(); }) == "none");
  CHECK(stress_of([](auto& x, auto&) { x.fill([](Tensor& to, Random&) { to.set(0, 1); }); }) ==
        "none");
  const auto constant = [](auto& x, auto&) { x.range(1, 1).domain = {0.1, 2}; };
  CHECK(stress_of(constant) == "varied");
  const Formula refusing = [](Values& values) {
    if (std::ranges::max(values["x"]) > 1) throw std::domain_error("too large");
    running_sum(values);
  };
  CHECK(stress_of({}, refusing) == "mixed_signs, negative, small");
}

TEST_CASE("the absolute part of a stated tolerance grows on a large input") {
  const auto stated = [](DeclaredBuffer& /*x*/, DeclaredBuffer& y) { y.tolerance(0.01, 0); };
  const Benchmark benchmark =
      one_to_one(DType::f32, DType::f32, {256}, each([](double x) { return x; }), stated);
  CHECK(verdict_on(benchmark, each([](double x) { return 1.009 * x; })) == "passes");
  CHECK_CONTAINS(verdict_on(benchmark, each([](double x) { return 1.02 * x; })),
                 "times the tolerance");
  CHECK_CONTAINS(verdict_on(benchmark, each([](double x) { return x + 0.009 * x * x; })),
                 "large: ");
}

}  // namespace kernelproof::test
