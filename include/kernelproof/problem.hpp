// A problem says what is right: its buffers, its fixtures and its gates. It knows no device.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <kernelproof/axes.hpp>
#include <kernelproof/error.hpp>
#include <kernelproof/tasks.hpp>
#include <kernelproof/tensor.hpp>

namespace kernelproof {

enum class Role {
  input,     ///< Set by each fixture. Must stay unchanged.
  constant,  ///< An input that all fixtures share, such as row offsets.
  output,    ///< Poisoned before each gated or timed call, then checked.
  scratch,   ///< Poisoned likewise, but neither checked nor stored.
  inout,     ///< Both input and output. Restored, untimed, before each gate, call and batch.
  state,     ///< Zeroed once and then left to the kernels.
};

struct Buffer {
  std::string name;
  Role role = Role::input;
  DType dtype = DType::f32;
  Shape shape;
};

/// One size of a problem. It is stored with its results, so it must describe itself.
struct Case {
  std::string name;
  std::map<std::string, Parameter> parameters;
  std::vector<Buffer> buffers;
  std::int64_t bytes = 0;         ///< Read plus written by one ideal call; 0 if unknown.
  std::int64_t flops = 0;         ///< Floating-point operations in one call; 0 if unknown.
  std::vector<std::string> axes;  ///< The parameters that are axes, in their order.

  /// These throw InputError for a name that the case lacks.
  std::int64_t integer(const std::string& parameter) const;
  const std::string& text(const std::string& parameter) const;
  const Buffer& buffer(const std::string& buffer_name) const;
};

/// What one twin left in its output and inout buffers.
struct TwinOutputs {
  std::string twin;
  std::string variant;
  bool deterministic = true;
  Tensors tensors;
  std::string computes_in;  ///< See Variant.
};

/// One fixture's stored tensors: all that a gate may look at.
struct Evidence {
  Case spec;
  Tensors inputs;  ///< Constants and the initial values of inout buffers included.
  std::vector<TwinOutputs> twins;
};

/// |value - expected| <= absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// What a gate held a buffer to. A run stores it, so that a looser one is noticed later.
struct AppliedTolerance {
  std::string name;  ///< The buffer's.
  Tolerance allowed;
  bool follows_data = false;  ///< The absolute part was scaled to the expected values.
  bool whole = false;         ///< Every element was tallied.
  double used = 0;
  /// For narrow floats whose error is several times what rounding alone gives: how many times.
  double past_rounding = 0;
  /// If set, it tells whether other values would pass too, and `allowed` is only a likeness.
  std::function<bool(const Tensor&)> admits;
};

/// The norm of the errors over that of the expected values; NaN where it was not measured.
struct Accuracy {
  double error = NAN;
  double control_error = NAN;  ///< That of the reference itself, in the inputs' own types.

  bool empty() const { return std::isnan(error); }
};

/// One gate's judgement of one twin.
struct Finding {
  bool passed = false;
  std::string message;        ///< What is wrong, and where.
  double max_error = 0;       ///< The largest absolute error, where the gate measures one.
  double tolerance_used = 0;  ///< The largest error as a share of what is allowed there.
  std::string report;         ///< Optional: lines for the reader, which are shown as they are.
  std::vector<AppliedTolerance> tolerances;
  Accuracy accuracy;
};

/// A pure function that gives a finding for each of the evidence's twins, in their order.
struct Gate {
  std::string name;
  std::function<std::vector<Finding>(const Evidence&)> check;
};

/// A gate that judges each twin alone. Twins of a variant with the same bits are judged once.
Gate gate_each_twin(std::string name,
                    std::function<Finding(const Evidence&, const TwinOutputs&)> check);

struct TallySums;

/// Holds the values of one buffer against float64, one by one. A NaN never passes, and an
/// infinity only where the same one is expected.
class ErrorTally {
 public:
  ErrorTally(std::string buffer, Shape shape, Tolerance tolerance);
  /// Knowing the type, this one also notices narrow floats that are far worse than rounded.
  ErrorTally(const Buffer& buffer, Tolerance tolerance);
  void add(std::int64_t index, double value, double expected);
  /// The same for the elements from `first` on, by vectors.
  void add(std::int64_t first, std::span<const double> values, std::span<const double> expected);
  /// The harness's own, for so many elements that all pass.
  void add(const TallySums& sums, std::int64_t count);
  /// Takes over what another has found in the elements that follow this one's.
  void append(const ErrorTally& later);
  /// Counts the misses and names the first.
  Finding finding() const;

 private:
  std::string buffer_;
  Shape shape_;
  Tolerance tolerance_;
  std::int64_t count_ = 0;
  std::int64_t misses_ = 0;
  Finding finding_;
  DType dtype_ = DType::f64;
  bool is_narrow_ = false;
  double squares_ = 0;
  double expected_squares_ = 0;
  double rounding_squares_ = 0;
  double rounding_fourths_ = 0;
};

/// Passes if all pass; keeps the first failure's message, the largest errors and every tolerance.
Finding combine(const std::vector<Finding>& findings);

/// The data given with `run --input`.
struct UserInput {
  Tensor values;
  std::optional<Tensor> offsets;  ///< int64; rises from 0 to the number of values.
  bool keep_type =
      false;  ///< The case is to have the values' type, and not the problem's usual one.
};

/// A case together with its constants and the inputs of fixture 0.
struct UserCase {
  Case spec;
  Tensors tensors;
};

/// Inputs that are made from a fixture's, to find what a kernel counts on.
struct Stress {
  static constexpr std::size_t kinds = 5;

  std::string name;
  std::string phrase;  ///< "negative inputs".
  Tensors inputs;
  std::vector<std::string> changed;  ///< The buffers.
  Gate gate;
  std::string advice;  ///< For a kernel that fails it.
};

struct Problem {
  /// The cases are called `<name>-<size>`.
  std::string name;
  /// Raise this when fixtures or gates change their meaning.
  int revision = 1;
  std::string summary;
  /// How `<size>` is written, for messages: "<rows>x<cols>".
  std::string size_pattern;
  /// The sizes in each suite.
  std::vector<std::string> quick_sizes;
  std::vector<std::string> full_sizes;

  /// The case for a `<size>`, with no large allocation. Throws InputError for a bad one, and
  /// Unavailable for one that a suite should skip.
  std::function<Case(const std::string& size)> parse;
  /// Optional: a tensor for each constant buffer.
  std::function<Tensors(const Case&, std::uint64_t seed)> make_constants;
  /// A tensor for each input and inout buffer. Fixtures 0 and 1 must differ, and so should
  /// the fixtures of two seeds.
  std::function<Tensors(const Case&, const Tensors& constants, std::uint64_t seed, int fixture)>
      make_fixture;
  /// Optional: lets the problem take `run --input`. Throws InputError for unfit data, and
  /// Unavailable to leave a type that it cannot keep to the other problems.
  std::function<UserCase(const UserInput&)> adopt_input;

  std::vector<Gate> gates;
  /// False if the gates only hold variants against each other. The output and the run say so.
  bool has_reference = true;
  /// The two twins of a variant must always agree bit for bit. This asks it of all variants.
  bool variants_agree = false;
  /// Optional: variants then record task traces, which are checked against this graph.
  std::function<TaskGraph(const Case&, const Tensors& constants)> task_graph;
  /// Some of its outputs are meant to be written by probes, and not by the call that is timed.
  bool has_probes = false;
  /// The sizes in further suites, by the suite's name. A run of one leaves out what does not fit in
  /// memory, or has no variant for the device.
  std::map<std::string, std::vector<std::string>> other_suites;
  /// Each size makes a case with each combination of their values, and `parse` is given both:
  /// "4096,type=f16", or "rows=32,cols=1024" if there are no sizes.
  std::vector<Axis> axes;
  /// A gate runs a Benchmark's `check`. A run stores this, so that dropping the check is noticed.
  bool has_check = false;
  /// A Benchmark sets these two. The first gives each kind of stress input that applies.
  std::function<std::optional<Stress>(const Case&, const Tensors& inputs, std::size_t kind)> stress;
  /// What stands for `gates` when a run is verified that was stored under the first rule.
  std::vector<Gate> first_rule_gates;
  /// Only Python's problems have this: the hash of the weights that the reference holds, if any.
  std::function<std::string(const Case&)> weights_sha256;
};

}  // namespace kernelproof
