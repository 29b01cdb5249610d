// Which kernels move data between GPUs, or wait for that.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernelproof {

/// By the kernel's name alone, without its template arguments.
bool is_communication(std::string_view kernel);

/// Whether any part of the name fits the pattern, in which `*` stands for any text.
bool fits_user_pattern(const std::string& pattern, std::string_view kernel);

}  // namespace kernelproof
