#include "kernels/softmax/vulkan/variants.hpp"

#include <algorithm>
#include <bit>

#include "kernels/softmax/buffers.hpp"
#include "narrow_rows.comp.h"
#include "rows.comp.h"
#include "tiles.comp.h"
#include "traced_tiles.comp.h"

namespace kernelproof::softmax {
namespace {

// The shaders' KERNEL constants.
enum RowKernel : std::uint32_t {
  max_kernel,
  exp_kernel,
  sum_kernel,
  divide_kernel,
  fused_kernel,
  wide_kernel
};
enum TileKernel : std::uint32_t { stage_a, stage_b, stage_c, dataflow };

static_assert(sizeof(TaskRecord) == 48, "tiles.glsl repeats its layout");

// How a workgroup holds up to `elements` of a row.
struct Hold {
  Hold(const Setup& setup, std::int64_t elements) : aligned(row_widths(setup).aligned ? 1 : 0) {
    const auto vectors_in_all =
        static_cast<std::uint32_t>(std::min<std::int64_t>((elements + 3) / 4, 4096));
    threads = std::clamp(std::bit_ceil(vectors_in_all) / 8, 32U, 256U);
    vectors = (vectors_in_all + threads - 1) / threads;
  }
  std::int64_t capacity() const { return 4 * threads * vectors; }
  Shader shader(std::span<const std::uint32_t> code, std::uint32_t kernel) const {
    return {code, {threads, vectors, aligned, kernel}, threads};
  }

  std::uint32_t aligned;
  std::uint32_t threads;
  std::uint32_t vectors;
};

template <class T>
VulkanLaunch by_rows(Setup& setup, const RowsOf<T>& rows, bool fused) {
  constexpr bool is_narrow = sizeof(T) == 2;
  const std::int64_t longest = row_widths(setup).longest;
  const bool kept = Hold(setup, longest).capacity() >= longest;
  const Hold hold(setup, fused && kept ? longest : std::min<std::int64_t>(longest, 8192));
  std::vector<Shader> shaders;
  for (const RowKernel kernel :
       fused ? std::vector{kept ? fused_kernel : wide_kernel}
             : std::vector{max_kernel, exp_kernel, sum_kernel, divide_kernel}) {
    shaders.push_back(is_narrow ? hold.shader(narrow_rows_comp, kernel)
                                : hold.shader(rows_comp, kernel));
    if (is_narrow) shaders.back().constants.push_back(dtype_of<T> == DType::bf16 ? 1 : 0);
  }
  std::vector<Binding> bindings = {
      rows.input, fused ? Binding(rows.output) : Binding(room_for_terms(setup, rows)), rows.offsets,
      setup.allocate<float>("by_row", Role::scratch, {rows.count})};
  if (is_narrow) bindings.emplace_back(rows.output);
  return [=](VulkanStream& stream) {
    for (const Shader& shader : shaders)
      stream.dispatch(shader, fold_groups(rows.count), bindings,
                      static_cast<std::uint32_t>(rows.count));
  };
}

VulkanLaunch by_tiles(Setup& setup, bool is_dataflow) {
  const TiledRows data = bind_tiled_rows(setup);
  auto* done = setup.allocate<std::int32_t>("done", is_dataflow ? Role::output : Role::scratch,
                                            {data.rows.count});
  std::vector<Binding> bindings = {data.rows.input,   data.rows.output, data.tiles,
                                   data.tile_offsets, data.tile_max,    data.tile_sum,
                                   data.row_max,      data.row_sum,     done};
  std::span<const std::uint32_t> code = tiles_comp;
  if (const TaskRecord* records = setup.task_records({})) {
    bindings.emplace_back(records);
    code = traced_tiles_comp;
  }
  const Hold hold(setup, setup.spec().integer("tile"));
  std::vector<std::pair<Shader, Groups>> kernels;
  for (const TileKernel kernel :
       is_dataflow ? std::vector{dataflow} : std::vector{stage_a, stage_b, stage_c}) {
    kernels.emplace_back(hold.shader(code, kernel),
                         fold_groups(kernel == stage_b ? data.rows.count : data.tile_count));
  }
  const std::array push = {static_cast<std::uint32_t>(data.rows.count),
                           static_cast<std::uint32_t>(data.tile_count)};
  return [=](VulkanStream& stream) {
    if (is_dataflow) stream.fill(done, 0, data.rows.count);
    for (const auto& [shader, groups] : kernels) stream.dispatch(shader, groups, bindings, push);
  };
}

VulkanLaunch phased(Setup& /*setup*/) {
  throw Unavailable("its barriers would spin, and Vulkan promises no progress between workgroups");
}

}  // namespace

std::vector<Variant> vulkan_row_variants() {
  const auto variant = [](const char* name, bool fused) {
    return vulkan_variant(name, [fused](Setup& setup) {
      return with_rows(setup, [&](auto rows) { return by_rows(setup, rows, fused); });
    });
  };
  return {variant("staged", false), variant("fused", true)};
}

std::vector<Variant> vulkan_dag_variants() {
  return {vulkan_variant("separate", [](Setup& setup) { return by_tiles(setup, false); }),
          vulkan_variant("phased", phased),
          vulkan_variant("dag", [](Setup& setup) { return by_tiles(setup, true); })};
}

}  // namespace kernelproof::softmax
