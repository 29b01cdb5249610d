#include "reference/judge/stress.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/loops/surveys.hpp"

namespace kernelproof {
namespace {

constexpr double stress_factor = 128;

// Each gives what changes a stretch of that input; nothing if it is to stay as it is.
using Changer = std::function<void(Stretch&, std::span<double> values)>;

Changer change_by(InputChange change, double factor = 1) {
  return [=](Stretch& at, std::span<double> values) {
    loops_at(at.site()).change(values, change, nullptr, factor);
  };
}

Changer change_by(InputChange change, Random random, int bits) {
  return [=](Stretch& at, std::span<double> values) {
    loops_at(at.site()).change(values, change, at.draw(random, bits).data(), 1);
  };
}

Changer mix_signs(const Tensor& /*input*/, Random random) {
  return change_by(InputChange::mix_signs, random, 1);
}

Changer make_negative(const Tensor& /*input*/, Random /*random*/) {
  return change_by(InputChange::make_negative);
}

Changer make_small(const Tensor& /*input*/, Random /*random*/) {
  return change_by(InputChange::scale, 1 / stress_factor);
}

// By a power of two, which rounds nothing. A float64 may not hold that power, but holds its halves.
Changer make_large(const Tensor& input, Random /*random*/) {
  const double largest = magnitude_of(input).largest;
  if (largest == 0 || largest > stress_factor) return {};
  const int power = static_cast<int>(std::round(std::log2(stress_factor) - std::log2(largest)));
  return [power](Stretch& at, std::span<double> values) {
    for (const int half : {power / 2, power - power / 2})
      loops_at(at.site()).change(values, InputChange::scale, nullptr, power_of_two(half));
  };
}

Changer vary_constant(const Tensor& input, Random random) {
  return input.size() < 2 || varies(input) ? Changer()
                                           : change_by(InputChange::add_noise, random, 24);
}

// None if a value would leave the buffer's domain.
std::optional<Tensor> changed_within(const DeclaredBuffer& declared, const Tensor& input,
                                     const Changer& change) {
  const double low = declared.domain.first;
  const double high = declared.domain.second;
  std::atomic<bool> fits = true;
  const Tensor changed = generated_like(input, input.dtype(), [&](Stretch& at) {
    const std::span<double> values = at.copy(input);
    change(at, values);
    const ValueRange range = std::isfinite(low) ? loops_at(at.site()).range(values) : ValueRange{};
    if (range.low < low || range.high > high) fits = false;
    return values;
  });
  return fits ? std::optional(changed) : std::nullopt;
}

struct StressKind {
  const char* name;
  const char* phrase;
  Changer (*change_of)(const Tensor&, Random);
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
    const Changer change = own.change_of(given, Random(0, buffer.name, kind));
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
