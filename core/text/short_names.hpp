// Kernels' names, for a table or a message.
#pragma once

#include <string>
#include <vector>

namespace kernelproof {

/// Kernels' names within about `width` characters. Names that differ stay different.
std::vector<std::string> short_names(const std::vector<std::string>& names, std::size_t width);

}  // namespace kernelproof
