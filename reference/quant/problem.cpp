#include <kernelproof/random.hpp>

#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/quant/dequantize.hpp"

namespace kernelproof::quant {
namespace {

const Format& format_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Format& format : formats()) {
    if (names.emplace_back(lower_case(format.type->name)) == name) return format;
  }
  throw InputError("the type must be one of " + list_text(names));
}

Case parse(const std::string& size) {
  const auto parts = split(size, '-');
  const auto extents = split(parts.back(), 'x');
  if (parts.size() != 2 || extents.size() != 2)
    throw InputError("it needs a type, and then rows and columns");
  const GgmlType& type = *format_named(parts[0]).type;
  const std::int64_t rows = parse_extent(extents[0], "the number of rows");
  const std::int64_t cols = parse_extent(extents[1], "the number of columns");
  if (cols % type.block_values != 0)
    throw InputError(fmt::format("the columns must be a multiple of {}", type.block_values));
  const std::int64_t values = element_count({rows, cols});
  return {.parameters = {{"type", parts[0]}, {"rows", rows}, {"cols", cols}},
          .buffers = {{"blocks", Role::input, DType::u8, {rows, type.bytes_for(cols)}},
                      {"values", Role::output, DType::f32, {rows, cols}}},
          .bytes = type.bytes_for(values) + 4 * values};
}

// Any bits, except that the scales are finite.
Tensors random_blocks(const Case& spec, const Tensors& /*constants*/, std::uint64_t seed,
                      int fixture) {
  const Format& format = format_named(spec.text("type"));
  Tensor blocks(DType::u8, spec.buffer("blocks").shape);
  const auto bytes = blocks.values<std::uint8_t>();
  Random random(seed, "blocks", fixture);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random.next());
  for (std::size_t block = 0; block < bytes.size(); block += format.type->block_bytes) {
    for (const int place : format.scales) bytes[block + place + 1] &= 0xBF;
  }
  return {{"blocks", blocks}};
}

Finding check_bits(const Evidence& evidence, const TwinOutputs& twin) {
  const Format& format = format_named(evidence.spec.text("type"));
  const Tensor& blocks = evidence.inputs.at("blocks");
  Tensor expected(DType::f32, twin.tensors.at("values").shape());
  if (expected.size() != blocks.size() / format.type->block_bytes * format.type->block_values)
    throw InputError("the blocks do not fit the values");
  format.dequantize(blocks.values<std::uint8_t>().data(), expected.values<float>().data(),
                    expected.size());
  return compare_tensors("values", expected, twin.tensors.at("values"), {.exact = true}).finding();
}

}  // namespace

Problem dequant_problem() {
  Problem problem;
  problem.name = "dequant";
  problem.summary = "ggml's quantized blocks to float32, bit for bit";
  problem.size_pattern = "<type>-<rows>x<cols>";
  problem.other_suites["layers"] = {"q4_k-4096x4096", "q6_k-4096x4096"};
  problem.parse = parse;
  problem.make_fixture = random_blocks;
  problem.gates = {gate_each_twin("bits", check_bits)};
  return problem;
}

}  // namespace kernelproof::quant
