#include "reference/judge/stress.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/dtype.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

constexpr double stress_factor = 128;

void mix_signs(std::span<double> values, Random& random) {
  for (double& value : values) value *= static_cast<double>(random.next() >> 63) * 2 - 1;
}

void make_negative(std::span<double> values, Random& /*random*/) {
  for (double& value : values) value = value > 0 ? -value : value;
}

void make_small(std::span<double> values, Random& /*random*/) {
  for (double& value : values) value /= stress_factor;
}

// By a power of two, which rounds nothing.
void make_large(std::span<double> values, Random& /*random*/) {
  double largest = 0;
  for (const double value : values)
    largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
  if (largest == 0 || largest > stress_factor) return;
  const int power = static_cast<int>(std::round(std::log2(stress_factor) - std::log2(largest)));
  for (double& value : values) value = std::ldexp(value, power);
}

void vary_constant(std::span<double> values, Random& random) {
  const auto differs = [&](double value) { return value != values[0] && !std::isnan(value); };
  if (values.size() < 2 || std::ranges::any_of(values, differs)) return;
  for (double& value : values) value += random.uniform(-0.5F, 0.5F);
}

struct StressKind {
  const char* name;
  const char* phrase;
  void (*change)(std::span<double>, Random&);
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
    Tensor values = widened(inputs.at(buffer.name));
    Random random(0, buffer.name, kind);
    own.change(values.values<double>(), random);
    const bool fits = std::ranges::none_of(values.values<double>(), [&](double value) {
      return value < declared.domain.first || value > declared.domain.second;
    });
    if (!fits) continue;
    values = values.converted(buffer.dtype);
    if (!same_bits(values, inputs.at(buffer.name))) {
      stress.inputs[buffer.name] = values;
      stress.changed.push_back(buffer.name);
    }
    if (is_enlarged(stress)) break;
  }
  return stress.changed.empty() ? std::nullopt : std::optional(stress);
}

bool is_enlarged(const Stress& stress) { return stress.name == "large"; }

}  // namespace kernelproof
