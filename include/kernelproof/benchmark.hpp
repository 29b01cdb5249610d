// The short way to a workload: declare buffers, give a float64 reference, and add variants.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <kernelproof/random.hpp>
#include <kernelproof/variant.hpp>

namespace kernelproof {

/// One case's size: a number, or several. `{4096, 128}` names the case `<benchmark>-4096x128`.
struct Size {
  Size(std::int64_t extent) : extents{extent} {}  // NOLINT(google-explicit-constructor)
  Size(std::initializer_list<std::int64_t> all) : extents(all) {}

  Shape extents;
};

/// A buffer, with how it is filled and how it is judged.
struct DeclaredBuffer {
  /// Seeded values are uniform in [low, high], and no stress input leaves that range. Without this,
  /// they are in [-1, 1], or [0, 100] for integers.
  DeclaredBuffer& range(double low, double high);
  /// Sets the values itself, and implies `as_given`. `random` differs from fixture to fixture.
  DeclaredBuffer& fill(std::function<void(Tensor& values, Random& random)> function);
  /// Its values have a domain, so no stress input changes them.
  DeclaredBuffer& as_given();
  /// Allows absolute + relative * |expected|. Without this, an element may be off by a few times
  /// what rounding can do to it: see docs/reference/judge.md.
  DeclaredBuffer& tolerance(double absolute, double relative);

  Buffer buffer;
  std::function<void(Tensor&, Random&)> filler;
  std::optional<Tolerance> allowed;
  bool is_as_given = false;
  std::pair<double, double> domain = {-INFINITY, INFINITY};
};

/// The buffers of one case, and the values of its axes. See Role for what each kind means.
class Layout : public AxisPoint {
 public:
  explicit Layout(Shape extents, AxisPoint axes = {})
      : AxisPoint(std::move(axes)), size(std::move(extents)) {}

  // clang-format off
  template <class T> DeclaredBuffer& input(std::string name, Shape shape) {
    return add({std::move(name), Role::input, dtype_of<T>, std::move(shape)});
  }
  template <class T> DeclaredBuffer& output(std::string name, Shape shape) {
    return add({std::move(name), Role::output, dtype_of<T>, std::move(shape)});
  }
  template <class T> DeclaredBuffer& inout(std::string name, Shape shape) {
    return add({std::move(name), Role::inout, dtype_of<T>, std::move(shape)});
  }
  template <class T> void scratch(std::string name, Shape shape) {
    add({std::move(name), Role::scratch, dtype_of<T>, std::move(shape)});
  }
  template <class T> void state(std::string name, Shape shape) {
    add({std::move(name), Role::state, dtype_of<T>, std::move(shape)});
  }
  // These take an element type as a value, such as that of an axis.
  DeclaredBuffer& input(std::string name, DType dtype, Shape shape) {
    return add({std::move(name), Role::input, dtype, std::move(shape)});
  }
  DeclaredBuffer& output(std::string name, DType dtype, Shape shape) {
    return add({std::move(name), Role::output, dtype, std::move(shape)});
  }
  // clang-format on
  DeclaredBuffer& add(Buffer buffer);
  const std::deque<DeclaredBuffer>& buffers() const { return buffers_; }

  const Shape size;
  std::int64_t bytes =
      0;  ///< Read plus written by one call. If 0, each buffer counts once each way.
  std::int64_t flops = 0;

 private:
  std::deque<DeclaredBuffer> buffers_;
};

/// A buffer's values in float64, by flat index. An index out of range throws.
class Array {
 public:
  Array(std::string name, Tensor values);

  double& operator[](std::int64_t index) const {
    if (index < 0 || index >= size()) throw_out_of_range(index);
    return values_[index];
  }
  std::int64_t size() const { return tensor_.size(); }
  const Shape& shape() const { return tensor_.shape(); }
  double* begin() const { return values_; }
  double* end() const { return values_ + size(); }
  const Tensor& tensor() const { return tensor_; }

 private:
  [[noreturn]] void throw_out_of_range(std::int64_t index) const;

  std::string name_;
  Tensor tensor_;
  double* values_;
};

/// What a reference works on: copies of the inputs and inouts, and outputs that start as zeros.
class Values : public AxisPoint {
 public:
  explicit Values(const Evidence& evidence)
      : AxisPoint(evidence.spec.parameters), evidence_(evidence) {}
  /// The same, but the outputs and inouts are what this twin left.
  Values(const Evidence& evidence, const TwinOutputs& twin) : Values(evidence) { twin_ = &twin; }

  const Array& operator[](const std::string& name);
  /// An integer buffer's values, for those above 2^53, which a float64 cannot hold. Unsigned ones
  /// keep their bits.
  std::span<std::int64_t> integers(const std::string& name);
  bool was_used(const std::string& name) const {
    return arrays_.contains(name) || integers_.contains(name);
  }
  /// The outputs and inouts that were used.
  Tensors results() const;

 private:
  Tensor stored(const Buffer& buffer) const;

  const Evidence& evidence_;
  const TwinOutputs* twin_ = nullptr;
  std::map<std::string, Array> arrays_;
  Tensors integers_;
};

struct Benchmark {
  /// `run` takes these sizes, and `run --case` any other with as many numbers.
  Benchmark(std::string benchmark_name, std::vector<Size> case_sizes,
            std::function<void(Layout&)> declare_buffers);
  /// Its cases come from axes alone.
  Benchmark(std::string benchmark_name, std::function<void(Layout&)> declare_buffers);

  /// Each combination of the axes' values is a case, named like "norm-rows=32,type=f16". To skip
  /// one, throw Unavailable where the buffers are declared.
  Benchmark& axis(std::string axis_name, AxisValues values) {
    axes.push_back({std::move(values), std::move(axis_name)});
    return *this;
  }
  /// The variants after the first are compared with it. The result is valid until the next `add`.
  Variant& add(Variant variant) { return variants.emplace_back(std::move(variant)); }
  operator Workload() const;  // NOLINT(google-explicit-constructor)

  std::string name;
  std::vector<Size> sizes;
  std::function<void(Layout&)> declare;
  std::vector<Variant> variants;

  /// Computes every output and inout that `check` does not judge. With neither, the variants and
  /// their twins are held against each other, and the proof is weak.
  std::function<void(Values&)> reference;
  /// Optional: the graph that the variants' task traces are checked against.
  std::function<TaskGraph(const Shape& size)> task_graph;
  /// Optional, for outputs with several right answers. It is given the values before a call and
  /// after it, and returns what is wrong, or an empty string. If it throws, the kernel is wrong.
  std::function<std::string(Values& inputs, Values& outputs)> check;
  std::vector<Axis> axes;
};

}  // namespace kernelproof
