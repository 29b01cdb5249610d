// Task traces as text.
#pragma once

#include <string>
#include <vector>

#include "analysis/document/document.hpp"
#include "trace/tasks/trace_result.hpp"

namespace kernelproof {

Document traces_view(const std::vector<TraceResult>& results);

}  // namespace kernelproof
