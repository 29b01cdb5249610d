// Keeps an output option from destroying evidence.
#pragma once

#include <string>
#include <vector>

#include "core/system/files.hpp"

namespace kernelproof {

/// Throws OutputError, naming the option, if `out` is one of the command's `inputs`, a file of a
/// run or of the flat layout, or anything but a regular file.
void require_free_output(const std::string& option, const Path& out,
                         const std::vector<std::string>& inputs);

}  // namespace kernelproof
