// Turns a Benchmark's declarations into a Problem.
#include <kernelproof/benchmark.hpp>

#include <algorithm>
#include <cmath>

#include "core/axes.hpp"
#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "reference/declared/benchmark_gates.hpp"
#include "reference/declared/workload.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

std::string size_parameter(std::size_t axis) { return fmt::format("size{}", axis); }

Shape size_of(const Case& spec) {
  Shape size;
  while (spec.parameters.contains(size_parameter(size.size())) &&
         std::ranges::count(spec.axes, size_parameter(size.size())) == 0) {
    size.push_back(spec.integer(size_parameter(size.size())));
  }
  return size;
}

Layout lay_out(const Benchmark& benchmark, const Case& spec) {
  Layout layout(size_of(spec), AxisPoint(spec.parameters));
  benchmark.declare(layout);
  return layout;
}

// "32x1024", "32x1024,type=f16" or "rows=32,type=f16".
Case parse(const Benchmark& benchmark, std::string text) {
  Case spec;
  if (!benchmark.sizes.empty()) {
    const std::size_t end = benchmark.axes.empty() ? std::string::npos : text.find(',');
    const auto parts = split(text.substr(0, end), 'x');
    if (parts.size() != benchmark.sizes[0].extents.size())
      throw InputError("wrong number of sizes");
    for (std::size_t axis = 0; axis < parts.size(); ++axis)
      spec.parameters[size_parameter(axis)] = parse_extent(parts[axis], "a size");
    text.erase(0, end == std::string::npos ? end : end + 1);
  }
  for (const Axis& axis : parse_combination(benchmark.axes, text)) {
    if (!spec.parameters.emplace(axis.name, axis.values[0]).second)
      throw InputError(fmt::format("the axis name {} is taken by its sizes", axis.name));
    spec.axes.push_back(axis.name);
  }
  const Layout layout = lay_out(benchmark, spec);
  for (const DeclaredBuffer& declared : layout.buffers()) spec.buffers.push_back(declared.buffer);
  spec.bytes = layout.bytes != 0 ? layout.bytes : traffic_bytes(spec);
  spec.flops = layout.flops;
  return spec;
}

void fill_uniform(Tensor& tensor, Random& random, double low, double high) {
  const bool whole = !is_float(tensor.dtype());
  const double steps = std::floor(high) - std::ceil(low) + 1;
  generate(tensor, [&](Stretch& at) {
    const std::span<double> values = at.draw(random);
    if (whole) {
      for (double& value : values) value = std::ceil(low) + std::floor(value * steps);
    } else {
      for (double& value : values) value = low + value * (high - low);
    }
    return values;
  });
  random = random.after(tensor.size());
}

Tensors seeded_inputs(const Layout& layout, std::uint64_t seed, int fixture) {
  Tensors inputs;
  for (const DeclaredBuffer& declared : layout.buffers()) {
    const Buffer& buffer = declared.buffer;
    if (!is_read(buffer.role)) continue;
    Tensor& values = inputs[buffer.name] = Tensor(buffer.dtype, buffer.shape);
    Random random(seed, buffer.name, fixture);
    if (declared.filler) {
      declared.filler(values, random);
    } else {
      is_float(buffer.dtype)
          ? fill_uniform(values, random, -1, 1)
          : fill_uniform(values, random, 0, buffer.dtype == DType::boolean ? 1 : 100);
    }
  }
  return inputs;
}

void require_input(const Buffer& buffer) {
  if (is_read(buffer.role)) return;
  throw InputError(
      fmt::format("the buffer \"{}\" is an output, so it takes no values", buffer.name));
}

}  // namespace

DeclaredBuffer& DeclaredBuffer::range(double low, double high) {
  if (!std::isfinite(low) || !std::isfinite(high) || low > high) {
    throw InputError(
        fmt::format("the buffer \"{}\" has the range {} to {}", buffer.name, low, high));
  }
  require_input(buffer);
  filler = [=](Tensor& values, Random& random) { fill_uniform(values, random, low, high); };
  domain = {low, high};
  return *this;
}

DeclaredBuffer& DeclaredBuffer::fill(std::function<void(Tensor&, Random&)> function) {
  filler = std::move(function);
  return as_given();
}

DeclaredBuffer& DeclaredBuffer::as_given() {
  require_input(buffer);
  is_as_given = true;
  return *this;
}

DeclaredBuffer& DeclaredBuffer::tolerance(double absolute, double relative) {
  if (!is_written(buffer.role)) {
    throw InputError(
        fmt::format("the buffer \"{}\" is an input, so it takes no tolerance", buffer.name));
  }
  if (!std::isfinite(absolute + relative) || absolute < 0 || relative < 0) {
    throw InputError(
        fmt::format("the tolerance of \"{}\" must be finite and not negative", buffer.name));
  }
  allowed = {absolute, relative};
  return *this;
}

DeclaredBuffer& Layout::add(Buffer buffer) {
  buffers_.push_back({std::move(buffer), {}, {}});
  return buffers_.back();
}

Benchmark::Benchmark(std::string benchmark_name, std::vector<Size> case_sizes,
                     std::function<void(Layout&)> declare_buffers)
    : name(std::move(benchmark_name)),
      sizes(std::move(case_sizes)),
      declare(std::move(declare_buffers)) {}

Benchmark::Benchmark(std::string benchmark_name, std::function<void(Layout&)> declare_buffers)
    : Benchmark(std::move(benchmark_name), {}, std::move(declare_buffers)) {}

Benchmark::operator Workload() const { return declared_workload(*this, oracle_of(*this)); }

// Mistakes are left for run_main to report, since this is called outside it.
Workload declared_workload(const Benchmark& benchmark, const Oracle& oracle) {
  const std::vector<Size>& sizes = benchmark.sizes;
  Problem problem;
  problem.name = benchmark.name;
  for (const Size& size : sizes) problem.quick_sizes.push_back(shape_text(size.extents));
  problem.axes = benchmark.axes;
  const std::size_t rank = sizes.empty() ? 0 : sizes[0].extents.size();
  problem.size_pattern = fmt::format("{}", fmt::join(std::vector<std::string>(rank, "<n>"), "x"));
  problem.parse = [benchmark](const std::string& text) {
    if ((benchmark.sizes.empty() && benchmark.axes.empty()) || !benchmark.declare)
      throw InputError("it declares no sizes or no buffers");
    return parse(benchmark, text);
  };
  const auto layout_of = [benchmark](const Case& spec) { return lay_out(benchmark, spec); };
  problem.make_fixture = [=](const Case& spec, const Tensors&, std::uint64_t seed, int fixture) {
    return seeded_inputs(layout_of(spec), seed, fixture);
  };
  problem.has_reference = oracle.reference || oracle.check;
  problem.has_check = oracle.reference && oracle.check;
  problem.gates = {problem.has_reference ? reference_gate(layout_of, oracle)
                                         : consensus_gate(layout_of)};
  if (oracle.reference) {
    problem.first_rule_gates = {first_rule_gate(layout_of, oracle)};
    problem.stress = [=](const Case& spec, const Tensors& inputs, std::size_t kind) {
      return gated_stress(layout_of(spec), oracle, spec, inputs, kind);
    };
  }
  if (benchmark.task_graph) {
    problem.task_graph = [make = benchmark.task_graph](const Case& spec, const Tensors&) {
      return make(size_of(spec));
    };
  }
  return {problem, benchmark.variants};
}

}  // namespace kernelproof
