// A comparison as text.
#pragma once

#include <string>

#include "analysis/compare/compare.hpp"

namespace kernelproof {

std::string changes_text(const Changes& changes);
std::string changes_markdown(const Changes& changes);

}  // namespace kernelproof
