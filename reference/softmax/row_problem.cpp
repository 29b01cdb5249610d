#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/softmax/problems.hpp"
#include "reference/softmax/rows.hpp"

namespace kernelproof {

Problem row_softmax_problem() {
  Problem problem;
  problem.name = "row";
  problem.summary = "softmax of each row: what fusion and graphs buy";
  problem.size_pattern = "<rows>x<cols>[-f16|-bf16]";
  problem.quick_sizes = {"1x128", "32x1024", "4096x128"};
  problem.full_sizes = {"1x128",     "32x1024",    "4096x128", "4096x1024",
                        "4096x4096", "16384x1024", "7x781"};
  problem.other_suites["large"] = {
      "16384x16384",    "1024x50257",     "8x131072",        "4096x131072",   "4096x4096-f16",
      "4096x4096-bf16", "1024x50257-f16", "1024x50257-bf16", "8x131072-bf16", "256x262144-bf16"};
  problem.parse = [](std::string size) {
    DType dtype = DType::f32;
    for (const DType narrow : {DType::f16, DType::bf16}) {
      const std::string suffix = fmt::format("-{}", dtype_name(narrow));
      if (dtype != DType::f32 || !size.ends_with(suffix)) continue;
      size.resize(size.size() - suffix.size());
      dtype = narrow;
    }
    const auto parts = split(size, 'x');
    if (parts.size() != 2) throw InputError("it needs rows and columns, with an x between them");
    const std::int64_t rows = parse_extent(parts[0], "the number of rows");
    const std::int64_t cols = parse_extent(parts[1], "the number of columns");
    return softmax::rows_case(rows, cols, element_count({rows, cols}), dtype);
  };
  problem.make_constants = [](const Case& spec, std::uint64_t /*seed*/) -> Tensors {
    return {{"offsets", softmax::even_offsets(spec.integer("rows"), spec.integer("cols"))}};
  };
  problem.make_fixture = softmax::seeded_rows;
  problem.adopt_input = softmax::adopt_rows;
  problem.gates = softmax::output_gates();
  return problem;
}

}  // namespace kernelproof
