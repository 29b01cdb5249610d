// Keeps the paths of its author's machine out of a run.
#pragma once

#include <string>

#include "core/text/json.hpp"

namespace kernelproof {

/// A path keeps only its last part, and a home folder becomes "~".
std::string without_paths(std::string text);
/// A record as it is written. Names, settings and labels, which the user chose, stay as they are.
Json stored_form(const Json& record);

}  // namespace kernelproof
