// Inputs and verdicts, where vectors and several threads share the elements.
#include <cmath>

#include <kernelproof/benchmark.hpp>

#include "core/stretch.hpp"
#include "reference/dense/dense.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/strength.hpp"
#include "reference/loops/loops.hpp"
#include "reference/softmax/problems.hpp"
#include "reference/softmax/rows.hpp"
#include "tests/support/instruction_sets.hpp"

namespace kernelproof::test {
namespace {

// The softmax fixtures as they are defined: from one sequence, value by value.
Tensor rows_one_by_one(const Buffer& buffer, int fixture) {
  Tensor input(buffer.dtype, buffer.shape);
  const std::int64_t cols = buffer.shape[1];
  Random random(9, "softmax fixture", fixture);
  for (std::int64_t row = 0; row < buffer.shape[0]; ++row) {
    const std::int64_t kind = (row + fixture) % 6;
    std::vector<float> values(cols);
    for (float& x : values) x = random.uniform(-8, 8) + (kind == 1 ? 100.F : kind == 2 ? -120 : 0);
    for (std::int64_t i = 0; kind == 3 && i < cols; ++i) {
      if (random.below(3) == 0 && i % 1024 != 0) values[i] = -INFINITY;
    }
    if (kind == 4) values[random.below(cols)] = 40;
    for (std::int64_t i = 0; i < cols; ++i) input.set(row * cols + i, values[kind == 5 ? 0 : i]);
  }
  return input;
}

Tensor exact_softmax(const Tensor& input) {
  Tensor output = widened(input);
  const std::int64_t cols = input.shape()[1];
  for (std::int64_t first = 0; first < input.size(); first += cols)
    dense::softmax_in_place(output.values<double>().subspan(first, cols));
  return output.converted(input.dtype());
}

Benchmark tripling(const Shape& shape) {
  Benchmark benchmark("it", {1}, [=](Layout& layout) {
    layout.input<float>("x", shape).range(1, 3);
    layout.output<float>("y", shape);
  });
  benchmark.reference = [](Values& values) {
    std::ranges::transform(values["x"], values["y"].begin(), [](double x) { return 3 * x; });
  };
  return benchmark;
}

Tensor tripled(const Tensor& x) {
  Tensor wide = widened(x);
  for (double& value : wide.values<double>()) value *= 3;
  return wide.converted(DType::f32);
}

}  // namespace

TEST_CASE("seeded inputs have the bits of their one sequence") {
  const Problem rows = row_softmax_problem();
  const Problem declared = Workload(tripling({270'001})).problem;
  Tensor uniform(DType::f32, {270'001});
  Random random(9, "x", 1);
  for (float& x : uniform.values<float>())
    x = static_cast<float>(1 + static_cast<double>(random.next() >> 11) * 0x1p-53 * 2);
  CHECK(same_bits(make_fixture(declared, declared.parse("1"), {}, 9, 1).at("x"), uniform));

  random = Random(9, "x", 0);
  for (float& x : uniform.values<float>()) x = random.uniform(-0.1F, 0.7F);
  CHECK(
      same_bits(dense::uniform({"x", Role::input, DType::f32, {270'001}}, -0.1, 0.7, 9), uniform));

  for (const char* size : {"130x2051", "13x1031-f16", "12x5-bf16"}) {
    const Case spec = rows.parse(size);
    for (const int fixture : {0, 1}) {
      const Tensors inputs = make_fixture(rows, spec, make_constants(rows, spec, 9), 9, fixture);
      CHECK(same_bits(inputs.at("input"), rows_one_by_one(spec.buffer("input"), fixture)));
    }
  }
}

TEST_CASE("a tally by vectors finds what a tally one by one does") {
  on_each_instruction_set([] {
    Random random(6);
    const std::vector<double> odd = {NAN, INFINITY, -INFINITY, 0, 1e300, 1.5};
    for (int trial = 0; trial < 200; ++trial) {
      const Buffer buffer{"y", Role::output, trial % 2 == 0 ? DType::bf16 : DType::f32, {40}};
      std::vector<double> expected(40);
      std::vector<double> values(40);
      for (int i = 0; i < 40; ++i) {
        expected[i] = random.below(200) == 0 ? odd[random.below(5)] : random.uniform(-2, 2);
        values[i] = random.below(100) == 0 ? odd[random.below(6)]
                                           : expected[i] * (1 + random.uniform(-0.04F, 0.04F));
      }
      const Tolerance tolerance{trial % 3 == 0 ? 0 : 1e-3, 0.04};
      ErrorTally each(buffer, tolerance);
      ErrorTally first = each;
      ErrorTally later = each;
      for (int i = 0; i < 40; ++i) each.add(i, values[i], expected[i]);
      const auto cut = static_cast<std::int64_t>(random.below(41));
      first.add(0, std::span(values).first(cut), std::span(expected).first(cut));
      later.add(cut, std::span(values).subspan(cut), std::span(expected).subspan(cut));
      first.append(later);
      const auto text_of = [](const Finding& it) {
        return fmt::format("{} {} {:.9g} {:.9g} {:.9g} {:.9g} {}", it.passed, it.message,
                           it.max_error, it.tolerance_used, it.accuracy.error,
                           it.tolerances[0].past_rounding, it.tolerances[0].whole);
      };
      REQUIRE(text_of(first.finding()) == text_of(each.finding()));
    }
  });
}

TEST_CASE("one wrong element of a large output is named wherever it lies") {
  const std::int64_t size = 3 * 87'383;
  const Problem declared = Workload(tripling({3, 87'383})).problem;
  const Problem rows = row_softmax_problem();
  on_each_instruction_set([&] {
    for (const Problem* problem : {&declared, &rows}) {
      const Case spec = problem->parse(problem == &rows ? "3x87383" : "1");
      Evidence evidence{spec,
                        make_fixture(*problem, spec, make_constants(*problem, spec, 1), 1, 0)};
      const std::string& name = spec.buffers.back().name;
      Tensor right = problem == &rows ? exact_softmax(evidence.inputs.at("input"))
                                      : tripled(evidence.inputs.at("x"));
      evidence.twins = {{"it_stream", "it", true, {{name, right}}}};
      CHECK(first_failure(run_gates(*problem, evidence)[0]) == nullptr);
      for (const std::int64_t at : {std::int64_t{511}, std::int64_t{1} << 18, size - 1}) {
        const double before = right.get(at);
        right.set(at, at == 511 ? NAN : before * 1.001 + 1e-6);
        CHECK_CONTAINS(problem->gates[0].check(evidence)[0].message,
                       fmt::format("{}[{}, {}]", name, at / 87'383, at % 87'383));
        right.set(at, before);
      }
    }
  });
}

TEST_CASE("two 64-bit integers differ by zero only if they are equal") {
  Random random(5);
  on_each_instruction_set([&] {
    for (const bool is_signed : {true, false}) {
      std::vector<std::uint64_t> one;
      std::vector<std::uint64_t> other;
      std::vector<double> steps;
      for (int i = 0; i < 1001; ++i) {  // Of every size, and many beside a power of two.
        const std::uint64_t near = i % 2 == 0 ? random.next() : (1ULL << 63) + random.below(3) - 1;
        const std::uint64_t size = (near >> (random.below(63) + (is_signed ? 1 : 0))) / 2 + 4096;
        const auto step = static_cast<std::int64_t>(random.below(1 + (i % 3) * 2000));
        one.push_back(is_signed && i % 5 < 2 ? 0 - size : is_signed ? size : size * 2 - 4096);
        other.push_back(one.back() - step);
        steps.push_back(static_cast<double>(step));
      }
      const auto nearest = [&](const std::vector<std::uint64_t>& bits) {
        std::vector<double> values(bits.size());
        widen_all(is_signed ? DType::i64 : DType::u64, std::as_bytes(std::span(bits)).data(),
                  bits.size(), values.data());
        return values;
      };
      std::vector<double> found(one.size());
      loops_at(on_host).subtract({nearest(one), std::as_bytes(std::span(one)).data()},
                                 {nearest(other), std::as_bytes(std::span(other)).data()}, NAN,
                                 found.data());
      CHECK(found == steps);
    }
  });
}

TEST_CASE("a stored input that holds a NaN has no right softmax") {
  const Problem rows = row_softmax_problem();
  const Case spec = rows.parse("1x9");
  Evidence evidence{spec, make_fixture(rows, spec, make_constants(rows, spec, 1), 1, 0)};
  Tensor& input = evidence.inputs.at("input");
  input.set(8, -INFINITY);
  evidence.twins = {{"it_stream", "it", true, {{"output", exact_softmax(input)}}}};
  CHECK(rows.gates[0].check(evidence)[0].passed);
  input.set(8, NAN);
  on_each_instruction_set([&] { CHECK_FALSE(rows.gates[0].check(evidence)[0].passed); });
}

TEST_CASE("the beginning of a long result tells whether the other fixture's would pass") {
  const Problem rows = row_softmax_problem();
  const Case spec = rows.parse("1025x4096");
  const auto evidence_of = [&](int fixture) {
    Evidence evidence{spec, make_fixture(rows, spec, make_constants(rows, spec, 1), 1, fixture)};
    evidence.twins = {
        {"it_stream", "it", true, {{"output", exact_softmax(evidence.inputs.at("input"))}}}};
    return evidence;
  };
  const Evidence last = evidence_of(1);
  const GateResults results = run_gates(rows, last);
  for (const bool is_same : {false, true}) {
    const Tensors kept =
        enough_for_decoy((is_same ? last : evidence_of(0)).twins[0].tensors, results[0]);
    CHECK(kept.at("output").size() < last.inputs.at("input").size());
    ProofRecord proof;
    judge_strength(
        rows, last, results, [&](auto&&... /*place*/) { return kept.at("output"); }, proof);
    CHECK(proof.weak.size() == (is_same ? 1 : 0));
  }
}

}  // namespace kernelproof::test
