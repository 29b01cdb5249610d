#include "reference/softmax/rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <kernelproof/random.hpp>

#include "core/stretch.hpp"
#include "core/text/text.hpp"

namespace kernelproof::softmax {
namespace {

constexpr float mask = -std::numeric_limits<float>::infinity();

enum class RowKind { noise, high, low, masked, dominant, constant };
constexpr std::int64_t kind_count = 6;

// The numbers that a row takes from the generator: one for each value, and those that follow.
Random after_row(Random random, std::int64_t length, RowKind kind) {
  random = random.after(kind == RowKind::masked ? 2 * length : length);
  if (kind == RowKind::dominant) random.below(length);
  return random;
}

void fill_row(Tensor& input, std::int64_t begin, std::int64_t end, RowKind kind, Random random) {
  const float shift = kind == RowKind::high ? 100 : kind == RowKind::low ? -120 : 0;
  const float constant = Random(random).uniform(-8, 8);
  Random later = random.after(end - begin);
  const DType dtype = input.dtype();
  for (Stretch stretch(on_host, begin, end); stretch.next();) {
    const std::int64_t at = stretch.first();
    const std::span<double> values = stretch.room();
    if (kind == RowKind::constant) {
      std::ranges::fill(values, constant);
    } else {
      random.units(values, 24);
      for (double& x : values) x = static_cast<float>(16 * x - 8) + shift;
    }
    for (std::int64_t i = 0; kind == RowKind::masked && i < std::ssize(values); ++i) {
      // Never a whole tile. A choice by index has no branch to mispredict.
      const bool is_masked = (later.next() % 3 == 0) & ((at - begin + i) % tile_size != 0);
      values[i] = std::array<double, 2>{values[i], mask}[is_masked ? 1 : 0];
    }
    narrow_all(dtype, values.data(), values.size(), &input.bytes()[at * dtype_bytes(dtype)]);
  }
  if (kind == RowKind::dominant)
    input.set(begin + static_cast<std::int64_t>(later.below(end - begin)), 40);
}

void require_softmax(std::span<const float> row, std::int64_t index, const Tensor& original,
                     std::int64_t first) {
  if (row.empty()) throw InputError(fmt::format("row {} is empty; softmax needs a value", index));
  for (std::int64_t col = 0; col < std::ssize(row); ++col) {
    if (row[col] < -mask) continue;
    const double given = original.get(first + col);
    const std::string what = std::isnan(given) ? "NaN"
                             : std::isinf(given)
                                 ? "+inf"
                                 : fmt::format("{:g}, too large for float32,", given);
    throw InputError(fmt::format(
        "row {} holds {} at column {}; softmax needs finite values or -inf", index, what, col));
  }
  if (std::ranges::count(row, mask) == std::ssize(row)) {
    throw InputError(
        fmt::format("row {} is wholly masked (all -inf); softmax needs a finite value", index));
  }
}

}  // namespace

Case rows_case(std::int64_t rows, std::int64_t cols, std::int64_t elements, DType dtype) {
  const Shape shape = cols > 0 ? Shape{rows, cols} : Shape{elements};
  return {.name = "",
          .parameters = {{"rows", rows}, {"cols", cols}},
          .buffers = {{"input", Role::input, dtype, shape},
                      {"offsets", Role::constant, DType::i64, {rows + 1}},
                      {"output", Role::output, dtype, shape}},
          .bytes = 2 * elements * static_cast<std::int64_t>(dtype_bytes(dtype))};
}

Tensor even_offsets(std::int64_t rows, std::int64_t cols) {
  Tensor offsets(DType::i64, {rows + 1});
  std::int64_t next = 0;
  for (std::int64_t& offset : offsets.values<std::int64_t>())
    offset = std::exchange(next, next + cols);
  return offsets;
}

Tensors seeded_rows(const Case& spec, const Tensors& constants, std::uint64_t seed, int fixture) {
  const auto offsets = constants.at("offsets").values<std::int64_t>();
  const std::int64_t rows = spec.integer("rows");
  const bool only_noise = fixture == 0 && rows < 2 * kind_count;
  Tensor input = unfilled(spec.buffer("input").dtype, spec.buffer("input").shape);
  // A row changes its kind between fixtures, or a stale constant row would still be right.
  const auto kind_of = [&](std::int64_t row) {
    return static_cast<RowKind>(only_noise ? 0 : (row + fixture) % kind_count);
  };
  std::vector<Random> starts = {Random(seed, "softmax fixture", fixture)};
  for (std::int64_t row = 0; row + 1 < rows; ++row)
    starts.push_back(after_row(starts.back(), offsets[row + 1] - offsets[row], kind_of(row)));
  parts_of_rows(offsets).each([&](std::int64_t row, std::int64_t end) {
    for (; row < end; ++row)
      fill_row(input, offsets[row], offsets[row + 1], kind_of(row), starts[row]);
  });
  return {{"input", input}};
}

UserCase adopt_rows(const UserInput& input) {
  const Tensor& given = input.values;
  if (!is_float(given.dtype()) && given.dtype() != DType::boolean) {
    throw InputError(
        fmt::format("it holds {} values; softmax needs floats", dtype_name(given.dtype())));
  }
  if (given.size() == 0 || given.shape().empty()) {
    const bool empty_rows = given.shape().size() > 1 && given.shape().back() == 0;
    throw InputError(fmt::format("its shape is {}, so {}", shape_text(given.shape()),
                                 empty_rows ? "its rows are empty" : "it has no rows"));
  }
  const DType dtype = input.keep_type ? given.dtype() : DType::f32;
  if (dtype != DType::f32 && dtype != DType::f16 && dtype != DType::bf16) {
    throw InputError(fmt::format("it holds {} values, but --keep-type keeps only f32, f16 and bf16",
                                 dtype_name(dtype)));
  }
  const std::int64_t cols = input.offsets ? 0 : given.shape().back();
  const Tensor offsets = input.offsets ? *input.offsets : even_offsets(given.size() / cols, cols);
  const auto bounds = offsets.values<std::int64_t>();
  const Tensor converted = given.converted(DType::f32);
  const std::int64_t rows = offsets.size() - 1;
  for (std::int64_t row = 0; row < rows; ++row) {
    require_softmax(converted.values<float>().subspan(bounds[row], bounds[row + 1] - bounds[row]),
                    row, given, bounds[row]);
  }
  return {rows_case(rows, cols, given.size(), dtype),
          {{"input", input.keep_type ? given : converted}, {"offsets", offsets}}};
}

Tensor tile_offsets_for(const Tensor& offsets) {
  const auto bounds = offsets.values<std::int64_t>();
  std::vector<std::int64_t> tiles = {0};
  for (std::size_t row = 0; row + 1 < bounds.size(); ++row) {
    tiles.push_back(tiles.back() + (bounds[row + 1] - bounds[row] + tile_size - 1) / tile_size);
  }
  return Tensor::of(tiles);
}

Parts parts_of_rows(std::span<const std::int64_t> offsets) {
  const std::int64_t rows = std::ssize(offsets) - 1;
  return Parts(rows, offsets.back() / rows);
}

std::span<const std::int64_t> row_offsets(const Evidence& evidence) {
  const auto offsets = evidence.inputs.at("offsets").values<std::int64_t>();
  const std::int64_t elements = evidence.inputs.at("input").size();
  if (offsets.size() < 2 || offsets[0] != 0 || offsets.back() != elements ||
      std::ranges::adjacent_find(offsets, std::greater_equal{}) != offsets.end()) {
    throw InputError(
        fmt::format("the offsets do not rise from 0 to the input's size, {}", elements));
  }
  for (const TwinOutputs& twin : evidence.twins) {
    if (twin.tensors.at("output").size() == elements) continue;
    throw InputError(fmt::format("the output of {} has not the input's size", twin.twin));
  }
  return offsets;
}

}  // namespace kernelproof::softmax
