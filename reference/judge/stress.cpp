#include "reference/judge/stress.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "core/pieces.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/judge/outputs.hpp"

namespace kernelproof {
namespace {

constexpr double stress_factor = 128;

// Each gives what changes a piece of that input; nothing if it is to stay as it is.
PieceWriter mix_signs(const Tensor& /*input*/, Random random) {
  return [random](std::int64_t first, std::span<double> values) {
    Piece piece;
    const std::span<double> halves = piece.room(0, std::ssize(values));
    random.after(first).units(halves, 1);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= 4 * halves[i] - 1;
  };
}

PieceWriter make_negative(const Tensor& /*input*/, Random /*random*/) {
  return [](std::int64_t /*first*/, std::span<double> values) {
    for (double& value : values) value = value > 0 ? -value : value;
  };
}

PieceWriter scale_by(double factor) {
  return [factor](std::int64_t /*first*/, std::span<double> values) {
    for (double& value : values) value *= factor;
  };
}

PieceWriter make_small(const Tensor& /*input*/, Random /*random*/) {
  return scale_by(1 / stress_factor);
}

// By a power of two, which rounds nothing. A float64 may not hold that power, but holds its halves.
PieceWriter make_large(const Tensor& input, Random /*random*/) {
  const double largest = magnitude_of(input).largest;
  if (largest == 0 || largest > stress_factor) return {};
  const int power = static_cast<int>(std::round(std::log2(stress_factor) - std::log2(largest)));
  return [power](std::int64_t first, std::span<double> values) {
    for (const int half : {power / 2, power - power / 2})
      scale_by(std::ldexp(1.0, half))(first, values);
  };
}

PieceWriter vary_constant(const Tensor& input, Random random) {
  const auto differs = [one = input.get(0)](double x) { return x != one && !std::isnan(x); };
  if (input.size() < 2 || any_element(input, differs)) return {};
  return [random](std::int64_t first, std::span<double> values) {
    Random own = random.after(first);
    for (double& value : values) value += own.uniform(-0.5F, 0.5F);
  };
}

// None if a value would leave the buffer's domain.
std::optional<Tensor> changed_within(const DeclaredBuffer& declared, const Tensor& input,
                                     const PieceWriter& change) {
  const double low = declared.domain.first;
  const double high = declared.domain.second;
  const auto is_outside = [=](double value) { return value < low || value > high; };
  std::atomic<bool> fits = true;
  const Tensor changed =
      transformed(input, input.dtype(), [&](std::int64_t first, std::span<double> values) {
        change(first, values);
        if (std::isfinite(low) && std::ranges::any_of(values, is_outside)) fits = false;
      });
  return fits ? std::optional(changed) : std::nullopt;
}

struct StressKind {
  const char* name;
  const char* phrase;
  PieceWriter (*change_of)(const Tensor&, Random);
};

// Only the first input is made large: products of several would overflow honest 16-bit code.
constexpr std::array<StressKind, Stress::kinds> stress_table = {
    {{"mixed_signs", "inputs of mixed signs", mix_signs},
     {"negative", "negative inputs", make_negative},
     {"small", "inputs 128 times smaller", make_small},
     {"large", "an input with values of up to about 128", make_large},
     {"varied", "inputs that vary where the given ones are constant", vary_constant}}};

}  // namespace

std::optional<Stress> stressed(const Layout& layout, const Tensors& inputs, std::size_t kind) {
  const StressKind& own = stress_table.at(kind);
  Stress stress{own.name, own.phrase, inputs};
  for (const DeclaredBuffer& declared : layout.buffers()) {
    const Buffer& buffer = declared.buffer;
    const bool is_free = buffer.role == Role::input || buffer.role == Role::inout;
    if (!is_free || !is_float(buffer.dtype) || declared.is_as_given) continue;
    const Tensor& given = inputs.at(buffer.name);
    const PieceWriter change = own.change_of(given, Random(0, buffer.name, kind));
    const std::optional<Tensor> values = change ? changed_within(declared, given, change) : given;
    if (!values) continue;
    if (!same_bits(*values, given)) {
      stress.inputs[buffer.name] = *values;
      stress.changed.push_back(buffer.name);
    }
    if (is_enlarged(stress)) break;
  }
  return stress.changed.empty() ? std::nullopt : std::optional(stress);
}

bool is_enlarged(const Stress& stress) { return stress.name == "large"; }

}  // namespace kernelproof
