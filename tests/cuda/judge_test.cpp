// The judge on a GPU is held to the judge on the host.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/stretch.hpp"
#include "reference/declared/workload.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/gates.hpp"
#include "reference/gates/strength.hpp"
#include "reference/loops/loops.hpp"
#include "tests/cuda/first_device.hpp"

namespace kernelproof::test {
namespace {

using Formula = std::function<void(const Array& x, const Array& y)>;

Tensor to_gpu(Site gpu, const Tensor& tensor) {
  Tensor there =
      tensor_at(gpu, tensor.dtype(), tensor.shape(), allocate_at(gpu, tensor.byte_count()));
  convert(tensor, there);
  return there;
}

// It is not noted as fetched.
Tensor peek(const Tensor& tensor) {
  Tensor here(tensor.dtype(), tensor.shape());
  convert(tensor, here);
  return here;
}

Tensor apply(const Formula& formula, const Tensor& x, DType dtype) {
  const Tensor y(DType::f64, x.shape());
  formula({"x", widened(peek(x))}, {"y", y});
  return y.converted(dtype);
}

// Each of its float32 sums is rounded, so it needs the nudges.
void centred(const Array& x, const Array& y, bool in_float) {
  const std::int64_t cols = x.shape().back();
  for (std::int64_t row = 0; row < x.size(); row += cols) {
    double sum = 0;
    for (std::int64_t i = row; i < row + cols; ++i) {
      sum = in_float ? static_cast<float>(sum + x[i]) : sum + x[i];
      y[i] = i % 97 == 3 ? -1e9 : i % 1013 == 5 ? -INFINITY : sum;
    }
  }
}

struct Trial {
  const char* name;
  DType input;
  DType output;
  Formula reference;
  Formula kernel;
  bool is_right;
  std::optional<Tolerance> stated;
  bool has_control = false;
};

/// One problem whose tensors all lie at one site.
class Judged {
 public:
  Judged(const Trial& trial, const Shape& shape, Site site) : trial_(trial), site_(site) {
    const Benchmark benchmark("it", {1}, [=](Layout& layout) {
      layout.input("x", trial.input, shape);
      layout.output("y", trial.output, shape).allowed = trial.stated;
    });
    Oracle oracle;
    if (trial.reference) {
      oracle.reference = [this](const Case&, const Tensors& inputs, Origin) -> Tensors {
        return {{"y", placed(apply(trial_.reference, inputs.at("x"), DType::f64))}};
      };
    }
    if (trial.has_control) {
      oracle.control = [this](const Case&, const Tensors& inputs) -> Tensors {
        return {{"y", placed(apply(trial_.reference, inputs.at("x"), trial_.output))}};
      };
    }
    problem_ = declared_workload(benchmark, oracle).problem;
    const Case spec = problem_.parse("1");
    const Tensors given = {{"x", placed(make_fixture(problem_, spec, {}, 1, 0).at("x"))}};
    const Evidence evidence = judge(spec, given, problem_.gates[0]);
    const auto earlier = [&](auto&&...) { return placed(Tensor(trial.output, shape)); };
    judge_strength(problem_, evidence, run_gates(problem_, evidence), earlier, proof);
    for (std::size_t kind = 0; problem_.stress && kind < Stress::kinds; ++kind) {
      if (const auto stress = problem_.stress(spec, given, kind))
        judge(spec, stress->inputs, stress->gate);
    }
  }

  bool has_fetched() const {
    return std::ranges::any_of(all_,
                               [](const Tensor& it) { return it.on_gpu()->fetched != nullptr; });
  }

  std::vector<Finding> findings;
  std::vector<Tensor> seen;
  ProofRecord proof;

 private:
  Tensor placed(const Tensor& tensor) {
    return site_ != on_host ? all_.emplace_back(to_gpu(site_, tensor)) : tensor;
  }

  Evidence judge(const Case& spec, const Tensors& given, const Gate& gate) {
    const Tensor& x = seen.emplace_back(given.at("x"));
    if (site_ != on_host) all_.push_back(x);
    Evidence evidence{spec, given, {}};
    evidence.twins = {{"it", "it", true, {{"y", placed(apply(trial_.kernel, x, trial_.output))}}}};
    const auto in_float64 = [](const Array& in, const Array& out) { centred(in, out, false); };
    if (!trial_.reference)
      evidence.twins.push_back(
          {"other", "other", true, {{"y", placed(apply(in_float64, x, trial_.output))}}});
    findings.push_back(gate.check(evidence).at(0));
    return evidence;
  }

  Trial trial_;
  Site site_;
  Problem problem_;
  std::vector<Tensor> all_;
};

Formula by_element(const std::function<double(double)>& function) {
  return [=](const Array& x, const Array& y) { std::ranges::transform(x, y.begin(), function); };
}

Formula spoilt(const Formula& formula, double change) {
  return [=](const Array& x, const Array& y) {
    formula(x, y);
    y[y.size() - 2] += change;
  };
}

std::vector<Trial> trials() {
  const Formula sums = [](const Array& x, const Array& y) { centred(x, y, false); };
  const Formula float_sums = [](const Array& x, const Array& y) { centred(x, y, true); };
  const Formula grows = by_element([](double x) { return std::exp(x); });
  const Formula coarse = by_element([](double x) { return std::exp(x) * 1.02; });
  const Formula steps = by_element([](double x) { return std::floor(x * 1e3); });
  const Formula float_steps =
      by_element([](double x) { return std::floor(static_cast<float>(x) * 10.0F * 100.0F); });
  return {{"running sums", DType::f32, DType::f32, sums, float_sums, true},
          {"one wrong sum", DType::f32, DType::f32, sums, spoilt(float_sums, 0.01), false},
          {"overflow", DType::f16, DType::f16, grows, grows, true, {}, true},
          {"a NaN", DType::bf16, DType::bf16, grows, spoilt(grows, NAN), false, {}, true},
          {"too large", DType::bf16, DType::bf16, grows, coarse, false, {}, true},
          {"stated", DType::f16, DType::f16, grows, coarse, true, Tolerance{1e-3, 0.03}},
          {"ties", DType::f32, DType::i64, steps, float_steps, true},
          {"one wrong step", DType::f32, DType::i32, steps, spoilt(steps, 2), false},
          {"agreement", DType::f32, DType::f32, {}, float_sums, true},
          {"disagreement", DType::f32, DType::f32, {}, spoilt(float_sums, 1e6), false}};
}

void check_alike(const Trial& trial, const Shape& shape, Site gpu) {
  INFO(trial.name);
  const Judged here(trial, shape, on_host);
  const Judged there(trial, shape, gpu);
  const bool passes = std::ranges::all_of(there.findings, &Finding::passed);
  CHECK(passes == trial.is_right);
  CHECK(there.has_fetched() == !passes);
  CHECK(there.proof.weak.size() == here.proof.weak.size());
  REQUIRE(there.findings.size() == here.findings.size());
  const auto is_near = [](double a, double b) {
    return a == b || std::abs(a - b) <= 1e-9 * b || (std::isnan(a) && std::isnan(b));
  };
  for (std::size_t i = 0; i < here.findings.size(); ++i) {
    const Finding& found = there.findings[i];
    const Finding& wanted = here.findings[i];
    CHECK(same_bits(peek(there.seen[i]), here.seen[i]));
    CHECK(found.message == wanted.message);
    CHECK(found.max_error == wanted.max_error);
    CHECK(is_near(found.tolerance_used, wanted.tolerance_used));
    CHECK(is_near(found.accuracy.error, wanted.accuracy.error));
    CHECK(is_near(found.accuracy.control_error, wanted.accuracy.control_error));
  }
}

}  // namespace

TEST_CASE("a GPU gives the host's verdicts and only a failure brings a tensor over", "[long]") {
  const auto device = open_first();
  for (const Trial& trial : trials()) check_alike(trial, {9, 3701}, device->site());
  check_alike(trials()[1], {3, 87'383}, device->site());  // Past one stretch.
}

TEST_CASE("a GPU converts to every type and back with the host's bits") {
  const auto device = open_first();
  Random random(2);
  std::vector<double> values = {0.0, -0.0, INFINITY, -INFINITY, 65520, 464, 0x1p-25, 1e-300, 1e300};
  while (values.size() < 1500) {  // Many are ties of some type, or lie just beside one.
    const double coarse = std::ldexp(static_cast<double>(random.below(2 << random.below(26))),
                                     static_cast<int>(random.below(70)) - 50);
    const double beside = 1 + (static_cast<double>(random.below(3)) - 1) * 0x1p-40;
    values.push_back(coarse * beside * (random.below(2) == 0 ? 1 : -1));
  }
  const Tensor wide = Tensor::of(values);
  for (const DType dtype : all_dtypes) {
    INFO(dtype_name(dtype));
    Tensor narrow = to_gpu(device->site(), Tensor(dtype, wide.shape()));
    Tensor back = to_gpu(device->site(), Tensor(DType::f64, wide.shape()));
    convert(wide, narrow);
    convert(narrow, back);
    CHECK(same_bits(narrow, wide.converted(dtype)));
    CHECK(same_bits(back, widened(wide.converted(dtype))));
  }
}

TEST_CASE("any one changed byte makes two tensors on a GPU unequal") {
  const auto device = open_first();
  const Tensor zeros(DType::u8, {10'003});
  const Tensor first = to_gpu(device->site(), zeros);
  CHECK(same_bits(first, to_gpu(device->site(), zeros)));
  for (const int at : {0, 4'567, 9'999, 10'002}) {
    const Tensor changed = to_gpu(device->site(), zeros);
    device->fill(address_of(changed) + at, std::byte{1}, 1);
    CHECK_FALSE(same_bits(first, changed));
  }
  CHECK(first.on_gpu()->fetched == nullptr);
}

TEST_CASE("a GPU copies an array with any order and direction of axes") {
  const auto device = open_first();
  Random random(4);
  for (int rank = 0; rank <= 8; ++rank) {
    Shape shape(rank), strides(rank), dense(rank);
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    random.shuffle(order);
    std::int64_t size = 1, start = 0;
    for (const int axis : order) {
      shape[axis] = 2 + static_cast<std::int64_t>(random.below(2));
      strides[axis] = axis % 3 == 1 ? -size : size;
      if (strides[axis] < 0) start += (shape[axis] - 1) * size;
      size *= shape[axis];
    }
    std::exclusive_scan(shape.rbegin(), shape.rend(), dense.rbegin(), 1, std::multiplies{});
    std::vector<std::int16_t> places(size), expected(size, static_cast<std::int16_t>(start));
    std::iota(places.begin(), places.end(), 0);
    for (std::int64_t i = 0; i < size * rank; ++i) {
      const std::int64_t axis = i % rank;
      expected[i / rank] +=
          static_cast<std::int16_t>(i / rank / dense[axis] % shape[axis] * strides[axis]);
    }
    const Tensor from = to_gpu(device->site(), Tensor::of(places));
    const Tensor to = to_gpu(device->site(), Tensor(DType::i16, {size}));
    device->site()->copy_strided({address_of(to), dense}, {address_of(from) + 2 * start, strides},
                                 shape, 2);
    CHECK(same_bits(to, Tensor::of(expected)));
  }
}

TEST_CASE("a GPU finds the host's medians and binades") {
  const auto device = open_first();
  Random random(3);
  const std::int64_t length = GENERATE(2, 77, 600);
  Tensor exact(DType::f64, {5, length});
  Tensor moves(DType::f64, exact.shape());
  for (std::int64_t i = 0; i < exact.size();
       ++i) {  // Row 0 does not move, and row 1 has many ties.
    const double value = std::ldexp(random.uniform(-1, 1), static_cast<int>(random.below(9)));
    exact.set(i, i % 11 == 0 ? NAN : i / length == 1 ? std::round(value / 16) : value);
    moves.set(i, i < length ? 0 : static_cast<double>(random.below(4)));
  }
  const auto found_at = [&](Site site) {
    const auto placed = [&](const Tensor& it) { return site != on_host ? to_gpu(site, it) : it; };
    const auto doubles = [](const Tensor& it) { return reinterpret_cast<double*>(address_of(it)); };
    const OwnLoops& loops = loops_at(site).own;
    const Tensor values = placed(exact), squares = placed(moves);
    const Tensor medians = placed(Tensor(DType::f64, {5}));
    const Tensor tables = placed(Tensor(DType::f64, {binades, loops.binade_tables, 2}));
    loops.find_medians({doubles(values), doubles(squares), length, {doubles(medians), 5}}, 100);
    loops.add_to_binades({doubles(values), static_cast<std::size_t>(exact.size())},
                         doubles(squares), reinterpret_cast<Binade*>(address_of(tables)));
    std::vector<double> all(2 * binades);
    for (std::int64_t i = 0; i < tables.size(); ++i)
      all[i / 2 / loops.binade_tables * 2 + i % 2] += tables.get(i);
    for (const double median : medians.values<double>()) all.push_back(median);
    return all;
  };
  CHECK(found_at(device->site()) == found_at(on_host));
}

TEST_CASE("the results of a variant whose bits vary are admitted on the GPU") {
  const auto device = open_first();
  Benchmark benchmark("it", {1}, [](Layout& layout) {
    layout.input("x", DType::f32, {20'000});
    layout.output("y", DType::f32, {20'000});
  });
  benchmark.reference = [](Values& values) { std::ranges::copy(values["x"], values["y"].begin()); };
  if (GENERATE(false, true)) benchmark.reference = {};
  const Problem problem = Workload(benchmark).problem;
  const Case spec = problem.parse("1");
  const Tensors inputs = make_fixture(problem, spec, {}, 1, 0);
  const Tensor& x = inputs.at("x");
  const AppliedTolerance tolerance =
      problem.gates[0].check({spec, inputs, {{"it", "it", false, {{"y", x}}}}})[0].tolerances.at(0);
  const Tensor gated = to_gpu(device->site(), x);
  for (const double change : {1e-6, 1e-3}) {
    Tensor changed = peek(x);
    changed.set(19'999, x.get(19'999) + change);
    const Tensor there = to_gpu(device->site(), changed);
    CHECK(is_surely_within(there, gated, tolerance) == (change < 1e-4));
    CHECK(there.on_gpu()->fetched == nullptr);
  }
}

}  // namespace kernelproof::test
