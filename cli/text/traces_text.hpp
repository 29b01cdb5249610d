// Task traces as text.
#pragma once

#include <string>
#include <vector>

#include "trace/tasks/trace_result.hpp"

namespace kernelproof {

std::string traces_text(const std::vector<TraceResult>& results);

}  // namespace kernelproof
