#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/softmax/problems.hpp"
#include "reference/softmax/rows.hpp"

namespace kernelproof {

Problem row_softmax_problem() {
  Problem problem;
  problem.name = "row";
  problem.summary = "softmax of each row: what fusion and graphs buy";
  problem.size_pattern = "<rows>x<cols>";
  problem.quick_sizes = {"1x128", "32x1024", "4096x128"};
  problem.full_sizes = {"1x128",     "32x1024",    "4096x128", "4096x1024",
                        "4096x4096", "16384x1024", "7x781"};
  problem.parse = [](const std::string& size) {
    const auto parts = split(size, 'x');
    if (parts.size() != 2) throw InputError("it needs rows and columns, with an x between them");
    const std::int64_t rows = parse_extent(parts[0], "the number of rows");
    const std::int64_t cols = parse_extent(parts[1], "the number of columns");
    return softmax::rows_case(rows, cols, element_count({rows, cols}));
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
