// Softmax over rows cut into tiles. With T tiles and R rows, task `tile` (stage A) finds a tile's
// maximum and sum, task `T + row` (B) merges a row's, and task `T + R + tile` (C) writes a tile.
#include <algorithm>

#include <kernelproof/random.hpp>

#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/softmax/problems.hpp"
#include "reference/softmax/rows.hpp"

namespace kernelproof {
namespace {

using softmax::tile_offsets_for;
using softmax::tile_size;

// Eight ragged rows hold as many elements as eight balanced ones.
constexpr std::int64_t balanced_length = 8192;
constexpr std::int64_t long_length = 36864;
constexpr std::int64_t short_length = 4096;
constexpr std::int64_t ragged_group = 8;

Case with_tiles(Case spec, std::int64_t tiles, const std::string& pattern) {
  const std::int64_t rows = spec.integer("rows");
  spec.parameters.insert({{"pattern", pattern}, {"tile", tile_size}, {"tiles", tiles}});
  spec.buffers.insert(spec.buffers.end(), {{"tile_offsets", Role::constant, DType::i64, {rows + 1}},
                                           {"tile_max", Role::output, DType::f32, {tiles}},
                                           {"tile_sum", Role::output, DType::f32, {tiles}},
                                           {"row_max", Role::output, DType::f32, {rows}},
                                           {"row_sum", Role::output, DType::f32, {rows}}});
  return spec;
}

Case parse_dag_size(const std::string& size) {
  const auto parts = split(size, '-');
  if (parts.size() != 2 || (parts[1] != "balanced" && parts[1] != "ragged")) {
    throw InputError("it needs a number of rows, and then -balanced or -ragged");
  }
  const std::int64_t rows = parse_extent(parts[0], "the number of rows");
  const std::int64_t elements = element_count({rows, balanced_length});
  const std::int64_t cols = parts[1] == "balanced" ? balanced_length : 0;
  return with_tiles(softmax::rows_case(rows, cols, elements), elements / tile_size, parts[1]);
}

Tensors seeded_offsets(const Case& spec, std::uint64_t seed) {
  const std::int64_t rows = spec.integer("rows");
  std::vector<std::int64_t> lengths(rows, balanced_length);
  if (spec.text("pattern") == "ragged") {
    for (std::int64_t row = 0; row < rows - rows % ragged_group; ++row) {
      lengths[row] = row % ragged_group == 0 ? long_length : short_length;
    }
    Random(seed, "ragged rows", 0).shuffle(lengths);
  }
  std::vector<std::int64_t> bounds = {0};
  for (const std::int64_t length : lengths) bounds.push_back(bounds.back() + length);
  const Tensor offsets = Tensor::of(bounds);
  return {{"offsets", offsets}, {"tile_offsets", tile_offsets_for(offsets)}};
}

UserCase adopt_input(const UserInput& input) {
  UserCase adopted = softmax::adopt_rows(input);
  if (adopted.spec.buffer("input").dtype != DType::f32) throw Unavailable("dag takes only float32");
  const Tensor tiles = tile_offsets_for(adopted.tensors.at("offsets"));
  adopted.tensors["tile_offsets"] = tiles;
  adopted.spec = with_tiles(adopted.spec, tiles.values<std::int64_t>().back(), "input");
  return adopted;
}

// Holds `<level>_max` and `<level>_sum` against the moments of the elements between these bounds.
Finding check_moments(const Evidence& evidence, const TwinOutputs& twin, const std::string& level,
                      std::span<const std::int64_t> bounds) {
  std::vector<softmax::ExactMoments> expected(bounds.size() - 1);
  softmax::parts_of_rows(bounds).each([&](std::int64_t piece, std::int64_t end) {
    for (std::vector<double> terms; piece < end; ++piece) {
      expected[piece] =
          softmax::moments(evidence.inputs.at("input"), bounds[piece], bounds[piece + 1], terms);
    }
  });
  const Tensor& maxima = twin.tensors.at(level + "_max");
  const Tensor& sums = twin.tensors.at(level + "_sum");
  ErrorTally max_tally(level + "_max", maxima.shape(), softmax::tolerance);
  ErrorTally sum_tally(level + "_sum", sums.shape(), softmax::tolerance);
  for (std::int64_t piece = 0; piece < std::ssize(expected); ++piece) {
    max_tally.add(piece, maxima.get(piece), expected[piece].max);
    sum_tally.add(piece, sums.get(piece), expected[piece].sum);
  }
  return combine({max_tally.finding(), sum_tally.finding()});
}

Finding check_intermediates(const Evidence& evidence, const TwinOutputs& twin) {
  const Tensor tiles = tile_offsets_for(evidence.inputs.at("offsets"));
  if (!same_bits(tiles, evidence.inputs.at("tile_offsets"))) {
    throw InputError("tile_offsets does not cut the rows into tiles of 1024");
  }
  for (const char* name : {"tile_max", "tile_sum", "row_max", "row_sum"}) {
    const std::int64_t wanted =
        name[0] == 't' ? tiles.values<std::int64_t>().back() : tiles.size() - 1;
    const std::int64_t size = twin.tensors.at(name).size();
    if (size != wanted) return {false, fmt::format("{} has {} values, not {}", name, size, wanted)};
  }
  const auto offsets = softmax::row_offsets(evidence);
  std::vector<std::int64_t> tile_bounds;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    for (std::int64_t at = offsets[row]; at < offsets[row + 1]; at += tile_size)
      tile_bounds.push_back(at);
  }
  tile_bounds.push_back(offsets.back());
  return combine({check_moments(evidence, twin, "tile", tile_bounds),
                  check_moments(evidence, twin, "row", offsets)});
}

// `done` is a variant's own output. The variant `dag` must have it.
Finding check_counters(const Evidence& evidence, const TwinOutputs& twin) {
  const auto found = twin.tensors.find("done");
  if (found == twin.tensors.end()) {
    return twin.variant == "dag" ? Finding{false, "it has no output \"done\""} : Finding{true, ""};
  }
  const Tensor& done = found->second;
  const auto tile_offsets = evidence.inputs.at("tile_offsets").values<std::int64_t>();
  if (done.size() + 1 != std::ssize(tile_offsets)) return {false, "done needs a counter per row"};
  ErrorTally tally("done", done.shape(), {0, 0});
  for (std::int64_t row = 0; row < done.size(); ++row) {
    tally.add(row, done.get(row), static_cast<double>(tile_offsets[row + 1] - tile_offsets[row]));
  }
  return tally.finding();
}

}  // namespace

TaskGraph softmax_task_graph(std::span<const std::int64_t> tile_offsets) {
  if (2 * tile_offsets.back() + std::ssize(tile_offsets) > INT32_MAX) {
    throw InputError("it has more tasks than the limit of 2^31 - 2");
  }
  const auto rows = static_cast<std::int32_t>(tile_offsets.size() - 1);
  const auto tiles = static_cast<std::int32_t>(tile_offsets.back());
  TaskGraph graph{std::vector<Task>(2 * tiles + rows), {}, {"dag"}};
  for (std::int32_t row = 0, tile = 0; row < rows; ++row) {
    graph.tasks[tiles + row] = {1, row, -1};
    for (; tile < tile_offsets[row + 1]; ++tile) {
      graph.tasks[tile] = {0, row, tile};
      graph.tasks[tiles + rows + tile] = {2, row, tile};
      graph.edges.push_back({tile, tiles + row});
      graph.edges.push_back({tiles + row, tiles + rows + tile});
    }
  }
  return graph;
}

Problem dag_softmax_problem() {
  Problem problem;
  problem.name = "dag";
  problem.summary = "tiled softmax as a task graph: what dataflow scheduling buys";
  problem.size_pattern = "<rows>-<balanced|ragged>";
  problem.quick_sizes = {"128-ragged"};
  problem.full_sizes = {"128-balanced", "128-ragged",    "512-balanced",
                        "512-ragged",   "2048-balanced", "2048-ragged"};
  problem.parse = parse_dag_size;
  problem.make_constants = seeded_offsets;
  problem.make_fixture = softmax::seeded_rows;
  problem.adopt_input = adopt_input;
  problem.gates = softmax::output_gates();
  problem.gates.push_back(gate_each_twin("intermediates", check_intermediates));
  problem.gates.push_back(gate_each_twin("counters", check_counters));
  problem.variants_agree = true;
  problem.task_graph = [](const Case& /*spec*/, const Tensors& constants) {
    return softmax_task_graph(constants.at("tile_offsets").values<std::int64_t>());
  };
  return problem;
}

}  // namespace kernelproof
