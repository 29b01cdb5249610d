// What the `gate` commands print for compared tensors, and `trace` for task traces and graphs.
#pragma once

#include <vector>

#include "analysis/document/document.hpp"
#include "analysis/graphs/graphs.hpp"
#include "core/text/json.hpp"
#include "reference/gates/compare.hpp"
#include "trace/tasks/trace_result.hpp"

namespace kernelproof {

Cell verdict_cell(bool passed);
/// Three digits; "-" for NaN.
Cell brief_cell(double value);

Table figures_table(const std::vector<TensorFigures>& lines);
/// Each failure's cause and each all-zero reference, or the first few of them.
Document failures_view(const std::vector<TensorFigures>& lines);
Json figures_json(const TensorFigures& figures);
/// Null if all pass.
const TensorFigures* first_failed(const std::vector<TensorFigures>& lines);

Document traces_view(const std::vector<TraceResult>& results,
                     const std::vector<GraphResult>& graphs);

}  // namespace kernelproof
