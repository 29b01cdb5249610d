#include "reference/judge/expectation.hpp"

#include <algorithm>
#include <cmath>

#include <kernelproof/random.hpp>

#include "core/stretch.hpp"
#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/loops/surveys.hpp"

namespace kernelproof {
namespace {

constexpr int nudge_draws = 4;

template <class Compute>
Tensors unless_refused(const Compute& compute) {
  try {
    return compute();
  } catch (const ResourceError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception&) {
    return {};
  }
}

Tensor nudge_input(const Tensor& input, const FloatFormat& format, const Nudge& nudge,
                   Random random) {
  // Half a unit in the last place of a float64 would be rounded away.
  const double most = nudge.roundings * std::max(format.roundoff(), 0x1p-52);
  return generated_like(input, DType::f64, [&](Stretch& at) {
    const std::span<double> values = at.copy(input);
    const double* units = nudge.alike ? nullptr : at.draw(random).data();
    loops_at(at.site()).nudge(values, units, most, format.least_normal());
    return values;
  });
}

}  // namespace

std::optional<FloatFormat> declared_format(const std::string& computes_in) {
  if (computes_in.empty()) return std::nullopt;
  if (computes_in == "bf16") return float_format(DType::bf16);
  if (computes_in == "f16") return float_format(DType::f16);
  if (computes_in != "tf32") {
    throw InputError(fmt::format("computes_in is \"{}\", but must be tf32, bf16 or f16",
                                 printable(computes_in)));
  }
  FloatFormat tf32 = float_format(DType::f32);
  tf32.fraction_bits = float_format(DType::f16).fraction_bits;
  return tf32;
}

Expectation::Expectation(Oracle oracle, Case spec, Tensors inputs, Origin origin)
    : oracle_(std::move(oracle)),
      spec_(std::move(spec)),
      inputs_(std::move(inputs)),
      origin_(origin),
      exact_(oracle_.reference ? compute(inputs_, origin) : Tensors{}) {
  if (oracle_.control && !exact_.empty() && input_type() != DType::f64)
    control_ = unless_refused([&] { return oracle_.control(spec_, inputs_); });
}

Tensors Expectation::compute(const Tensors& inputs, Origin origin) const {
  const auto call = [&] { return oracle_.reference(spec_, inputs, origin); };
  Tensors results = origin == Origin::given ? call() : unless_refused(call);
  for (auto& [name, values] : results) {
    if (is_float(values.dtype())) values = values.converted(DType::f64);
  }
  return results;
}

Expectation Expectation::moved(const std::string& output, Site site) const {
  Expectation copy = *this;
  const auto keep_only_it = [&](Tensors& all) {
    if (all.contains(output)) all = {{output, moved_to(site, all.at(output))}};
  };
  keep_only_it(copy.exact_);
  keep_only_it(copy.control_);
  for (auto& moves : copy.moves_) keep_only_it(moves.second);
  return copy;
}

const Tensor* Expectation::control(const std::string& output) const {
  const auto found = control_.find(output);
  return found != control_.end() ? &found->second : nullptr;
}

std::optional<DType> Expectation::input_type() const { return coarsest_type(spec_, is_read); }

// Nothing computes in 8 bits. And an output that is declared wider promises wider arithmetic.
FloatFormat Expectation::nudge_format(DType input, const std::string& computes_in) const {
  FloatFormat format = float_format(dtype_bytes(input) == 1 ? DType::bf16 : input);
  const std::optional<DType> output = coarsest_type(spec_, is_written);
  if (!oracle_.control && output && float_format(*output).fraction_bits > format.fraction_bits)
    format = float_format(*output);
  return coarser(format, declared_format(computes_in).value_or(format));
}

bool Expectation::has_narrow_nudges(const std::string& computes_in) const {
  const std::optional<DType> input = input_type();
  return input && nudge_format(*input, computes_in).is_narrow();
}

Tensors Expectation::nudged(const std::string& computes_in, const Nudge& nudge) const {
  Tensors inputs = inputs_;
  bool any = false;
  for (auto& [name, input] : inputs) {
    // Masks, counts and indices are often kept in floats. A nudge would change their meaning.
    if (!is_float(input.dtype()) || holds_whole_numbers(input)) continue;
    input = nudge_input(input, nudge_format(input.dtype(), computes_in), nudge,
                        Random(0, name, nudge.draw));
    any = true;
  }
  return any ? compute(inputs, Origin::changed) : Tensors{};
}

const Tensor& Expectation::moves(const std::string& output, const std::string& computes_in) {
  if (moves_.contains(computes_in)) return moves_.at(computes_in).at(output);
  Tensors squares;
  for (const auto& [name, values] : exact_) {
    if (is_float(values.dtype()))
      squares[name] = filled(DType::f64, values.shape(), std::byte{0}, site_of(values));
  }
  for (int draw = 0; draw < nudge_draws; ++draw) {
    for (const auto& [name, values] : nudged(computes_in, {draw})) {
      if (!squares.contains(name) || !is_float(values.dtype())) continue;
      Tensor& sums = squares.at(name);
      generate(sums, [&, &moved = values, &exact = exact_.at(name)](Stretch& at) {
        const std::span<double> own = at.copy(sums);
        loops_at(at.site()).add_squares(own, at.read(moved).data(), at.read(exact).data(),
                                        1.0 / nudge_draws);
        return own;
      });
    }
  }
  return (moves_[computes_in] = std::move(squares)).at(output);
}

}  // namespace kernelproof
